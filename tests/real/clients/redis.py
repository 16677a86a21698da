"""Hashes, lists and scripts, while forked children write the data out; then reads that back."""

from load import connect, expect, run_clients, send, value, wait_until


def reply(stream):
    line = stream.readline()
    kind, rest = line[:1], line[1:-2]
    if kind == b"$":
        return stream.read(int(rest) + 2)[:-2]
    if kind == b"*":
        return [reply(stream) for _ in range(int(rest))]
    if kind not in (b"+", b":"):
        raise AssertionError(f"the server said {line!r}")
    return rest


def call(stream, *words):
    strings = b"".join(b"$%d\r\n%s\r\n" % (len(word), word) for word in words)
    send(stream, b"*%d\r\n%s" % (len(words), strings))
    return reply(stream)


def in_background(stream, command, name):
    call(stream, command)
    wait_until(lambda: b"%s_in_progress:0" % name in call(stream, b"INFO", b"persistence"))


def client(number, chance):
    table, queue = b"table:%d" % number, b"queue:%d" % number
    fields, items = {}, []
    with connect() as stream:
        for step in range(1000):
            field, data = b"%d" % chance.randrange(400), value(chance)
            call(stream, b"HSET", table, field, data)
            fields[field] = data
            call(stream, b"EVAL", b"return redis.call('RPUSH', KEYS[1], ARGV[1]:reverse())",
                 b"1", queue, data)
            items.append(data[::-1])
            if step % 300 == 299:
                expect(call(stream, b"LRANGE", queue, b"0", b"-1"), items)
                call(stream, b"UNLINK", queue)  # a background thread frees it
                items.clear()
            if (number, step) == (0, 300):
                in_background(stream, b"BGSAVE", b"rdb_bgsave")
            if (number, step) == (0, 600):
                in_background(stream, b"BGREWRITEAOF", b"aof_rewrite")
        answers = call(stream, b"HMGET", table, *fields)
        expect(answers, list(fields.values()))
        yield from answers


def main():
    run_clients(client)
    with connect() as stream:
        status = call(stream, b"INFO", b"persistence").split()
        for child in b"rdb_last_bgsave", b"aof_last_bgrewrite":
            expect(child + b"_status:ok" in status, True)
        digest = call(stream, b"DEBUG", b"DIGEST")
        for source in b"LOADAOF", b"RELOAD":
            call(stream, b"DEBUG", source)
            expect(call(stream, b"DEBUG", b"DIGEST"), digest)
        print(digest.decode())


main()
