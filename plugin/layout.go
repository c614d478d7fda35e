package main

// #define _GNU_SOURCE
// #include <dlfcn.h>
// #include <stdlib.h>
// #include "bridge.h"
//
// static uintptr_t input_by_id(void *config, int id) { return (uintptr_t)flb_input_get_instance(config, id); }
// static uintptr_t output_by_id(void *config, int id) { return (uintptr_t)flb_output_get_instance(config, id); }
// static const char *input_name(uintptr_t input) { return flb_input_name((void *)input); }
// static const char *output_name(uintptr_t output) { return flb_output_name((void *)output); }
// static uintptr_t output_property(char *key, uintptr_t output) { return (uintptr_t)flb_output_get_property(key, (void *)output); }
// static uintptr_t first_collector(uintptr_t input) { return (uintptr_t)flb_input_collector_get_event(0, (void *)input); }
// static uintptr_t regex_encoding(void) { return flb_router_match ? (uintptr_t)OnigEncodingUTF_8 : 0; }
// static bool regex_matches(uintptr_t regex, char *tag, int length) { return flb_router_match(tag, length, NULL, (void *)regex); }
// static bool is_host_code(uintptr_t code) {
// 	Dl_info it, host;
// 	return dladdr((void *)code, &it) && dladdr(flb_input_chunk_write, &host) && it.dli_fbase == host.dli_fbase;
// }
import "C"

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"unsafe"

	"http_loader/internal/destination"
)

// No function of Fluent Bit lists its filters, or an output's keys. This file reads them from its structs.
// Each struct holds its default name, such as "es.0", and these offsets count from the first whole word of that.
// They are the same from 3.2.0 to 5.1.1, and nothing is used before what stands around it has proved it.
const (
	aliasOffset = 32

	inputContext = 48
	inputPlugin  = 64
	inputTag     = 72 // and then its length

	outputPlugin     = 56
	outputRetryLimit = 72
	outputMatch      = 80 // or a word later, and then match_regex

	filterMatch      = 40 // and then match_regex
	filterPlugin     = 80
	filterProperties = 88
	filterNode       = 112
	filterMetrics    = 128 // and then one of its counters
)

// These bound the search for a field.
const (
	smallStruct  = 256
	outputStruct = 1024
	configStruct = 4096
)

// errUnproved is wrapped when Fluent Bit's memory is not as we know it.
var errUnproved = errors.New("this Fluent Bit is laid out in a way that http_loader does not know")

func unproved(what string) error { return fmt.Errorf("%w (%s)", errUnproved, what) }

var defaultInstance = regexp.MustCompile(`^([\w-]+)\.[0-9]+$`)

// An instance is the struct of an input, a filter or an output.
type instance struct {
	name   address
	plugin string
}

// instanceNamedAt proves a name by the struct of the plugin, which must have that name without the number.
func instanceNamedAt(name, pluginOffset address) (i instance, proved bool) {
	parts := defaultInstance.FindStringSubmatch(name.text())
	if parts == nil {
		return instance{}, false
	}
	i = instance{name, parts[1]}
	named := i.field(pluginOffset).find(smallStruct, func(place address) bool { return place.word().text() == i.plugin })
	return i, named != 0
}

func instanceAt(start, pluginOffset address) (i instance, proved bool) {
	for name := start; name < start+smallStruct && !proved; name += wordSize / 2 {
		i, proved = instanceNamedAt(name, pluginOffset)
	}
	return i, proved
}

func (i instance) at(offset address) address { return (i.name+wordSize-1)/wordSize*wordSize + offset }

func (i instance) field(offset address) address { return i.at(offset).word() }

// shownName is the alias, or else the default name.
func (i instance) shownName() string {
	if alias := i.field(aliasOffset).text(); alias != "" {
		return alias
	}
	return i.name.text()
}

// describe reads the match that stands at an offset or a word later, and the regex that follows it.
func (i instance) describe(matchOffset, size address, properties []destination.Property) destination.Plugin {
	p := destination.Plugin{Name: i.plugin, Instance: i.shownName(), Properties: properties}
	for offset := matchOffset; offset < matchOffset+size; offset += wordSize {
		field := i.field(offset)
		if match, proved := field.sds(); proved {
			p.Properties = append(p.Properties, destination.Property{Key: "match", Value: match})
		} else if field.word() != 0 {
			p.MatchRegex = regexAt(field)
			break
		}
	}
	return p
}

// regexAt returns a test by a compiled regex. One that cannot be proved is taken to match.
func regexAt(regex address) func(tag string) bool {
	if !regex.word().pointsTo(address(C.regex_encoding()), smallStruct) {
		return func(string) bool { return true }
	}
	return func(tag string) bool {
		text := C.CString(tag)
		defer C.free(unsafe.Pointer(text))
		return bool(C.regex_matches(C.uintptr_t(regex), text, C.int(len(tag))))
	}
}

// propertiesAt reads a list of keys. A node follows its key and its value.
func propertiesAt(head address) (properties []destination.Property, proved bool) {
	nodes, proved := head.nodes()
	for _, node := range nodes {
		key, isKey := (node - 2*wordSize).word().sds()
		if !isKey {
			return nil, false
		}
		properties = append(properties, destination.Property{Key: key, Value: (node - wordSize).word().text()})
	}
	return properties, proved
}

// outputProperties finds the list that Fluent Bit's own function answers from. An empty list is like any other.
func outputProperties(output address) (properties []destination.Property) {
	head := output.find(outputStruct, func(head address) bool {
		first := (head + wordSize).word()
		key, isKey := (first - 2*wordSize).word().sds()
		if first.word() != head || !isKey {
			return false
		}
		text := C.CString(key)
		defer C.free(unsafe.Pointer(text))
		value := address(C.output_property(text, C.uintptr_t(output)))
		return value != 0 && value == (first-wordSize).word()
	})
	properties, _ = propertiesAt(head)
	return properties
}

// A hostOutput is an output of the running pipeline.
type hostOutput struct {
	destination.Plugin
	at address
}

func readOutputs(config unsafe.Pointer) (outputs []hostOutput, err error) {
	for id := C.int(0); ; id++ {
		at := address(C.output_by_id(config, id))
		if at == 0 {
			return outputs, nil
		}
		i, proved := instanceAt(at, outputPlugin)
		if !proved || i.shownName() != C.GoString(C.output_name(C.uintptr_t(at))) {
			return nil, unproved("the name of an output")
		}
		retryLimit := destination.Property{Key: "retry_limit", Value: retryLimitText(i.at(outputRetryLimit).integer())}
		outputs = append(outputs, hostOutput{i.describe(outputMatch, 3*wordSize, append(outputProperties(at), retryLimit)), at})
	}
}

func retryLimitText(limit int) string {
	switch limit {
	case -1:
		return "no_limits"
	case 0:
		return "no_retries"
	}
	return strconv.Itoa(limit)
}

// A hostFilter is a filter of the running pipeline, or one among an input's processors.
type hostFilter struct {
	destination.Plugin
	metrics address
}

func filterAt(node address) (hostFilter, error) {
	i, named := instanceNamedAt(node-filterNode, filterPlugin)
	properties, listed := propertiesAt(i.at(filterProperties))
	metrics := i.field(filterMetrics)
	if !named || !listed || !i.field(filterMetrics+wordSize).pointsTo(metrics, smallStruct) {
		return hostFilter{}, unproved("a filter")
	}
	return hostFilter{i.describe(filterMatch, 2*wordSize, properties), metrics}, nil
}

// readFilters finds a config's lists by its first input, whose node lies at an offset. That of the outputs
// comes a little after that of the inputs, and that of the filters next.
func readFilters(config unsafe.Pointer, nodeOffset address, outputs []hostOutput) (filters []hostFilter, err error) {
	firstInput := address(C.input_by_id(config, 0)) + nodeOffset
	inputs := addressOf(config).find(configStruct, func(head address) bool { return firstInput.word() == head })
	outputList := (inputs + 3*listSize).find(listSize, func(head address) bool {
		nodes, proved := head.nodes()
		return proved && len(nodes) == len(outputs) && (len(nodes) == 0 || nodes[0]-outputs[0].at < outputStruct)
	})
	if inputs == 0 || outputList == 0 {
		return nil, unproved("the list of outputs")
	}
	nodes, proved := (outputList + listSize).nodes()
	if !proved {
		return nil, unproved("the list of filters")
	}
	for _, node := range nodes {
		filter, err := filterAt(node)
		if err != nil {
			return nil, err
		}
		filters = append(filters, filter)
	}
	return filters, nil
}

// readProcessors returns the filters among an input's processors, and whether it has any processors. Their
// struct starts with a flag, a name and the list for logs. An entry of that list has, just before
// its node, a list that holds its filter or nothing.
func readProcessors(config unsafe.Pointer, input address, i instance) (filters []hostFilter, exist bool, err error) {
	processor := input.find(i.name-input, func(place address) bool {
		_, listed := (place.word() + 2*wordSize).nodes()
		return listed && place.word().pointsTo(input, smallStruct) && place.word().pointsTo(addressOf(config), smallStruct)
	}).word()
	units, proved := (processor + 2*wordSize).nodes()
	if !proved {
		return nil, false, unproved("the input's processors")
	}
	for _, unit := range units {
		nodes, proved := (unit - listSize).nodes()
		if !proved {
			return nil, false, unproved("a processor")
		}
		for _, node := range nodes {
			filter, err := filterAt(node)
			if err != nil {
				return nil, false, err
			}
			filters = append(filters, filter)
		}
	}
	return filters, len(units) > 0, nil
}

func readTag(i instance) (string, error) {
	tag := i.field(inputTag).text()
	if tag == "" || len(tag) != i.at(inputTag+wordSize).integer() {
		return "", unproved("the input's tag")
	}
	return tag, nil
}

// readRoutes names the outputs on a list of routes. An entry has its output one or two words before its node.
func readRoutes(head address, outputs []hostOutput) (names []string, err error) {
	nodes, proved := head.nodes()
	for _, node := range nodes {
		near, far := (node - wordSize).word(), (node - 2*wordSize).word()
		for _, output := range outputs {
			if output.at == near || output.at == far {
				names = append(names, output.Instance)
				break
			}
		}
	}
	if !proved || len(names) != len(nodes) {
		return nil, unproved("the input's routes")
	}
	return names, nil
}

// A hostEmitter is the input through which a filter passes records on.
type hostEmitter struct {
	input, collect, context address
	limit                   int
}

// readInputs returns every input by name.
func readInputs(config unsafe.Pointer) map[string]address {
	inputs := map[string]address{}
	for id := C.int(0); ; id++ {
		input := C.input_by_id(config, id)
		if input == 0 {
			return inputs
		}
		inputs[C.GoString(C.input_name(input))] = address(input)
	}
}

// emitterAt reads an emitter. Its collector has the callback just before its input, and its context points
// back to it.
func emitterAt(input, limitOffset address) (hostEmitter, error) {
	i, named := instanceAt(input, inputPlugin)
	if !named || i.plugin != "emitter" {
		return hostEmitter{}, unproved("the name of an emitter")
	}
	owner := address(C.first_collector(C.uintptr_t(input))).find(smallStruct, func(place address) bool { return place.word() == input })
	e := hostEmitter{input, (owner - wordSize).word(), i.field(inputContext), int((input + limitOffset).word())}
	if !bool(C.is_host_code(C.uintptr_t(e.collect))) || !e.context.pointsTo(input, smallStruct) {
		return hostEmitter{}, unproved("the collector of an emitter")
	}
	return e, nil
}
