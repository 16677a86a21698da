// Go's runtime turns a nil pointer into a panic from its own handler for SIGSEGV, on its own signal
// stack. It blocks and unblocks signals by inline system calls, and starts threads through libc.
package main

/*
#include <stdlib.h>
#include <string.h>

static void leak(int blocks)
{
	while (blocks--) {
		void *volatile block = malloc(1000);
		memset(block, 0xee, 1000);
	}
}
*/
import "C"

import (
	"runtime"
	"strconv"
	"unsafe"
)

const threads, rounds, generations = 4, 100, 3

//go:noinline
func load(pointer *int) int {
	return *pointer
}

func recovers() (recovered bool) {
	defer func() { _, recovered = recover().(runtime.Error) }()
	load(nil)
	return
}

// Only Go's memory points to the name. The thread ends with the goroutine, which never unlocks it.
func work(name string, results chan<- int) {
	runtime.LockOSThread()
	kept := C.CString(name)
	count := 0
	for round := 0; round < rounds; round++ {
		C.leak(100)
		if recovers() && C.GoString(kept) == name {
			count++
		}
	}
	C.free(unsafe.Pointer(kept))
	results <- count
}

func main() {
	results := make(chan int)
	for generation := 0; generation < generations; generation++ {
		for thread := 0; thread < threads; thread++ {
			go work("thread "+strconv.Itoa(thread), results)
		}
		total := 0
		for thread := 0; thread < threads; thread++ {
			total += <-results
		}
		println("recovered", total, "of", threads*rounds)
	}
	// Go's own exit is an inline system call, which would leave no statistics.
	C.exit(0)
}
