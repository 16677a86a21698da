"""Stores, appends and deletes, with enough keys that the hash table grows meanwhile."""

from load import connect, expect, run_clients, send, value


def store(stream, verb, key, data):
    send(stream, b"%s %s 0 0 %d\r\n%s\r\n" % (verb, key, len(data), data))
    expect(stream.readline(), b"STORED\r\n")


def fetch(stream, key, expected):
    send(stream, b"get %s\r\n" % key)
    expect(stream.readline(), b"VALUE %s 0 %d\r\n" % (key, len(expected)))
    answer = stream.read(len(expected) + 7)
    expect(answer, expected + b"\r\nEND\r\n")
    return answer


def client(number, chance):
    model = {}
    for _ in range(10):
        with connect() as stream:
            for _ in range(200):
                key, data = b"%d:%d" % (number, chance.randrange(3000)), value(chance)
                if key not in model:
                    store(stream, b"set", key, data)
                    model[key] = data
                elif chance.random() < 0.7:
                    store(stream, b"append", key, data)
                    model[key] += data
                else:
                    send(stream, b"delete %s\r\n" % key)
                    expect(stream.readline(), b"DELETED\r\n")
                    del model[key]
    with connect() as stream:
        for key, data in model.items():
            yield fetch(stream, key, data)


run_clients(client)
