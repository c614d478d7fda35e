package main

// #include <stdlib.h>
// #include "bridge.h"
//
// static char *all_metrics_text(void *config) {
// 	void *all = flb_me_get_cmetrics(config);
// 	char *text = all ? cmt_encode_text_create(all) : NULL;
// 	if (all)
// 		cmt_destroy(all);
// 	return text;
// }
import "C"

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"http_loader/internal/destination"
)

// A hostPipeline is what all the inputs of one config share.
type hostPipeline struct {
	config  unsafe.Pointer
	version destination.Version
	filters []hostFilter
	outputs []hostOutput
	inputs  map[string]address
	err     error
}

// lastPipeline spares a thousand inputs from each reading a thousand outputs.
var (
	lastPipeline   *hostPipeline
	lastPipelineMu sync.Mutex
)

// forgetPipeline is called when a config is loaded, which may be at the address of the last.
func forgetPipeline() {
	lastPipelineMu.Lock()
	defer lastPipelineMu.Unlock()
	lastPipeline = nil
}

func (b *bridge) pipeline(config unsafe.Pointer) *hostPipeline {
	lastPipelineMu.Lock()
	defer lastPipelineMu.Unlock()
	if lastPipeline != nil && lastPipeline.config == config {
		return lastPipeline
	}
	p := &hostPipeline{config: config, version: readVersion(config), inputs: readInputs(config)}
	p.outputs, p.err = readOutputs(config)
	if p.err == nil {
		p.filters, p.err = readFilters(config, b.list(C.HL_INPUTS_NODE)-addressOf(b.c.input), p.outputs)
	}
	lastPipeline = p
	return p
}

// readVersion gives the zero Version for a host that does not say.
func readVersion(config unsafe.Pointer) (v destination.Version) {
	text := C.all_metrics_text(config)
	if text == nil {
		return v
	}
	defer C.cmt_encode_text_destroy(text)
	for labels := range metrics(C.GoString(text)).series("fluentbit_build_info") {
		_, version, _ := strings.Cut(labels, `version="`)
		if _, err := fmt.Sscanf(version, "%d.%d.%d", &v.Major, &v.Minor, &v.Patch); err == nil {
			return v
		}
	}
	return destination.Version{}
}

// list returns the head of one of the input's lists.
func (b *bridge) list(place int) address {
	return address(int(addressOf(unsafe.Pointer(b.c.properties))) + place*listSize)
}

// readRoute works out where the input's records can go, and has the bridge follow them there. It runs on the
// engine's thread, so that nothing is freed meanwhile.
func (b *bridge) readRoute(config unsafe.Pointer) (route, error) {
	if b.surveyTag != "" {
		return b.routeOf(b.surveyTag), nil
	}
	p := b.pipeline(config)
	if p.err != nil {
		return route{version: p.version}, p.err
	}
	own, err := b.readOwn(p)
	if err != nil {
		return route{version: p.version}, err
	}
	pipeline := destination.Pipeline{Version: p.version}
	filters := slices.Concat(own.filters, p.filters)
	for _, filter := range filters {
		pipeline.Filters = append(pipeline.Filters, filter.Plugin)
	}
	for _, output := range p.outputs {
		pipeline.Outputs = append(pipeline.Outputs, output.Plugin)
	}
	r := newRoute(pipeline, own.origin)
	b.routeOf = func(tag string) route {
		from := own.origin
		from.tag = tag
		return newRoute(pipeline, from)
	}
	var watched []C.uintptr_t
	for _, output := range p.outputs {
		if slices.Contains(r.outputs, output.Instance) {
			watched = append(watched, C.uintptr_t(output.at))
		}
	}
	b.c.outputs, b.c.output_count = cArray(watched), C.size_t(len(watched))
	for _, filter := range filters {
		if name := filter.Get("emitter_name"); slices.Contains(r.emitters, name) {
			limit, err := b.follow(p.inputs[name], filter)
			if err != nil {
				return r, err
			}
			r.fitEmitter(limit)
		}
	}
	return r, nil
}

// A hostInput is what we read of our own input.
type hostInput struct {
	origin
	filters []hostFilter
}

func (b *bridge) readOwn(p *hostPipeline) (own hostInput, err error) {
	input := addressOf(b.c.input)
	i, named := instanceAt(input, inputPlugin)
	if !named {
		return own, unproved("the name of the input")
	}
	own.tag, err = readTag(i)
	if err != nil {
		return own, err
	}
	own.filters, own.processed, err = readProcessors(p.config, input, i)
	if err != nil {
		return own, err
	}
	own.processors = len(own.filters)
	own.matched, err = readRoutes(b.list(C.HL_ROUTES_LIST), p.outputs)
	if err != nil {
		return own, err
	}
	own.direct, err = readRoutes(b.list(C.HL_DIRECT_ROUTES_LIST), p.outputs)
	return own, err
}

// follow has the bridge follow a filter's emitter, and returns the emitter's limit in bytes.
func (b *bridge) follow(input address, filter hostFilter) (limit int, err error) {
	e, err := emitterAt(input, address(b.c.limit_offset))
	if err != nil {
		return 0, err
	}
	var counted address
	if filter.Name == rewriteTag {
		counted = filter.metrics
	}
	if !C.hl_follow(b.c, C.uintptr_t(e.input), C.uintptr_t(e.collect), C.uintptr_t(e.context), C.uintptr_t(counted)) {
		return 0, errNoMemory
	}
	if strings.EqualFold(filter.Get("emitter_storage.type"), "filesystem") {
		b.c.uses_filesystem = true
	}
	return e.limit, nil
}
