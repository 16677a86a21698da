// Isolates on several threads, libuv's pool, a child, and faults that V8 turns into exceptions.
'use strict';
const { execFileSync } = require('child_process');
const { createHash } = require('crypto');
const { once } = require('events');
const fs = require('fs/promises');
const { promisify } = require('util');
const { Worker, isMainThread, parentPort, workerData } = require('worker_threads');
const zlib = require('zlib');

// Its memory of one page stands in a reservation of gigabytes, and loads past it fault.
const loader = Uint8Array.of(
  0, 0x61, 0x73, 0x6d, 1, 0, 0, 0, // version 1
  1, 6, 1, 0x60, 1, 0x7f, 1, 0x7f, // a type: i32 -> i32
  3, 2, 1, 0, // a function of that type
  5, 3, 1, 0, 1, // a memory
  7, 5, 1, 1, 0x66, 0, 0, // exported as f
  10, 9, 1, 7, 0, 0x20, 0, 0x28, 2, 0, 0x0b, // local.get 0, i32.load
);

function countTraps() {
  const load = new WebAssembly.Instance(new WebAssembly.Module(loader)).exports.f;
  let traps = 0;
  for (let address = 0; address < 1 << 20; address += 4096) {
    try {
      load(address);
    } catch (error) {
      traps += error instanceof WebAssembly.RuntimeError;
    }
  }
  return traps;
}

async function work(seed) {
  const hash = createHash('sha256');
  for (let round = 0; round < 12; round++) {
    const rows = Array.from({ length: 4000 }, (_, i) => [i, (i * seed + round).toString(3)]);
    await fs.writeFile(`rows-${seed}`, await promisify(zlib.gzip)(JSON.stringify(rows)));
    hash.update(await promisify(zlib.gunzip)(await fs.readFile(`rows-${seed}`)));
  }
  return `${countTraps()} ${hash.digest('hex')}`;
}

async function main() {
  const delegate = (seed) => once(new Worker(__filename, { workerData: seed }), 'message');
  const lines = await Promise.all([work(1), delegate(2), delegate(3)]);
  process.stdout.write(execFileSync('sort', { input: lines.join('\n') }));
}

if (isMainThread) main();
else work(workerData).then((line) => parentPort.postMessage(line));
