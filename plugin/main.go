// Command plugin is the Fluent Bit input http_loader, built with -buildmode=c-shared. Fluent Bit calls
// the functions of entry.c, and they call these.
package main

// #cgo LDFLAGS: -ldl
// #include "bridge.h"
import "C"

import (
	"fmt"
	"runtime/cgo"
	"unsafe"

	flb "github.com/fluent/fluent-bit-go/input"

	"http_loader/internal/config"
)

func main() {}

//export goRegister
func goRegister(definition *C.struct_hl_definition) {
	// The library fills in fields that older hosts did not allocate.
	var full flb.FLBPluginProxyDef
	flb.FLBPluginRegisterWithOptions(unsafe.Pointer(&full), flb.WithName(config.PluginName), flb.WithDescription("Polls HTTP APIs"))
	*definition = *(*C.struct_hl_definition)(unsafe.Pointer(&full))
}

//export goInit
func goInit(c *C.struct_hl_bridge, init *C.struct_hl_init) (handle C.uintptr_t) {
	forgetPipeline()
	b := &bridge{c: c}
	spec := b.input(unsafe.Pointer(init))
	logs := newLoggers(b)
	log := logs(spec.Name)
	defer func() {
		if r := recover(); r != nil {
			log.Error(fmt.Sprint("internal error, please report it: ", r))
		}
	}()
	in, err := openInput(spec, b, logs)
	if err != nil {
		log.Error(err.Error())
		return 0
	}
	return C.uintptr_t(cgo.NewHandle(in))
}

func inputOf(handle C.uintptr_t) *input { return cgo.Handle(handle).Value().(*input) }

//export goStart
func goStart(handle C.uintptr_t) { inputOf(handle).start() }

//export goSurvey
func goSurvey(handle C.uintptr_t, hostConfig unsafe.Pointer) {
	b := inputOf(handle).bridge
	defer func() {
		if r := recover(); r != nil {
			b.routeErr = fmt.Errorf("internal error, please report it: %v", r)
		}
	}()
	b.route, b.routeErr = b.readRoute(hostConfig)
}

// goPause is told of a pause, which may be the start of a shutdown.
//
//export goPause
func goPause(handle C.uintptr_t) { inputOf(handle).poller.CheckDelivery() }

// goCollect returns memory that Fluent Bit frees.
//
//export goCollect
func goCollect(handle C.uintptr_t, size *C.size_t) unsafe.Pointer {
	sink, ok := inputOf(handle).sink.(*stockSink)
	if !ok {
		return nil
	}
	data := sink.collect()
	if *size = C.size_t(len(data)); len(data) == 0 {
		return nil
	}
	return C.CBytes(data)
}

//export goExit
func goExit(handle C.uintptr_t) {
	inputOf(handle).close()
	cgo.Handle(handle).Delete()
}
