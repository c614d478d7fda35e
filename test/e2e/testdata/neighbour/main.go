// Command neighbour is a Go output plugin that discards its records. It brings a second Go runtime into
// Fluent Bit. Once the file that NEIGHBOUR_FAULT names exists, each flush recovers from a memory fault.
package main

import "C"

import (
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"github.com/fluent/fluent-bit-go/output"
)

func main() {}

//export FLBPluginRegister
func FLBPluginRegister(definition unsafe.Pointer) int {
	// The library fills in fields that older hosts did not allocate.
	type common struct {
		kind, proxy, flags C.int
		name, description  *C.char
	}
	var full output.FLBPluginProxyDef
	output.FLBPluginRegister(unsafe.Pointer(&full), "neighbour", "Discards records")
	*(*common)(definition) = *(*common)(unsafe.Pointer(&full))
	return 0
}

//export FLBPluginInit
func FLBPluginInit(unsafe.Pointer) int { return output.FLB_OK }

//export FLBPluginFlush
func FLBPluginFlush(unsafe.Pointer, C.int, *C.char) int {
	runtime.GC() // which interrupts this runtime's threads with signals
	if _, err := os.Stat(os.Getenv("NEIGHBOUR_FAULT")); err == nil {
		fault(nil)
	}
	fmt.Println("neighbour flushed")
	return output.FLB_OK
}

//go:noinline
func fault(nowhere *int) {
	defer func() { fmt.Println("neighbour recovered:", recover()) }()
	*nowhere = 1
}

//export FLBPluginExit
func FLBPluginExit() int { return output.FLB_OK }
