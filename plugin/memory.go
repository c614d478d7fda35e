package main

// #include "host.h"
import "C"

import (
	"bytes"
	"encoding/binary"
	"unsafe"
)

// An address is a place in Fluent Bit's memory. It may be a wrong guess, so it is only read through the
// kernel, and what is not mapped reads as nothing.
type address uintptr

const (
	wordSize = 8
	listSize = 2 * wordSize
	// pageSize divides the size of a page, so a read within such a block is mapped wholly or not at all.
	pageSize = 4096

	longestText = 1 << 20
	longestList = 1 << 20
)

func addressOf(pointer unsafe.Pointer) address { return address(uintptr(pointer)) }

func (a address) read(size int) []byte {
	content := make([]byte, size)
	if !C.hl_peek(C.uintptr_t(a), unsafe.Pointer(unsafe.SliceData(content)), C.size_t(size)) {
		return nil
	}
	return content
}

// word returns the pointer that stands at a, or 0.
func (a address) word() address {
	content := a.read(wordSize)
	if content == nil {
		return 0
	}
	return address(binary.NativeEndian.Uint64(content))
}

// integer returns the C int that stands at a, or 0.
func (a address) integer() int {
	content := a.read(4)
	if content == nil {
		return 0
	}
	return int(int32(binary.NativeEndian.Uint32(content)))
}

// text returns the C string that starts at a, or "".
func (a address) text() string {
	var text []byte
	for len(text) < longestText {
		block := a.read(min(pageSize-int(a%pageSize), 256))
		if block == nil {
			break
		}
		start, _, ended := bytes.Cut(block, []byte{0})
		text = append(text, start...)
		if ended {
			return string(text)
		}
		a += address(len(block))
	}
	return ""
}

// sds returns the string at a if it has the header of Fluent Bit's own strings, which starts with its length.
func (a address) sds() (text string, proved bool) {
	text = a.text()
	return text, text != "" && (a-2*wordSize).word() == address(len(text))
}

// find returns the address of the first word within size bytes of a that passes a test, or 0.
func (a address) find(size address, test func(place address) bool) address {
	for place := a; place < a+size; place += wordSize {
		if test(place) {
			return place
		}
	}
	return 0
}

// pointsTo reports whether one of the words within size bytes of a is target.
func (a address) pointsTo(target, size address) bool {
	return target != 0 && a.find(size, func(place address) bool { return place.word() == target }) != 0
}

// nodes returns the nodes of the list whose head is at a, if each is linked to both of its neighbours.
func (a address) nodes() (nodes []address, proved bool) {
	for last := a; len(nodes) < longestList; {
		next := (last + wordSize).word()
		if next.word() != last {
			break
		}
		if next == a {
			return nodes, true
		}
		nodes, last = append(nodes, next), next
	}
	return nil, false
}
