//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// A feed serves pages of {"items": [...], "next": URL or null}.
//
// They lie in a memory file that is never mapped. That keeps this process small, as peakMB needs,
// and lets the kernel send them with sendfile, which leaves the cores to the contender.
type feed struct {
	url          string // wants a page number from 0 at its end
	events       int
	firstRequest atomic.Pointer[time.Time]

	file    *os.File
	offsets []int64 // where each page starts, and then where the last ends
	server  *httptest.Server
}

func serveFeed(events, pageSize int) (*feed, error) {
	fd, err := unix.MemfdCreate("feed", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("memfd_create: %w", err)
	}
	f := &feed{events: events, file: os.NewFile(uintptr(fd), "feed"), offsets: []int64{0}}
	f.server = httptest.NewUnstartedServer(f)
	f.url = fmt.Sprintf("http://%s/feed?page=", f.server.Listener.Addr())
	if err := f.fill(pageSize); err != nil {
		f.close()
		return nil, err
	}
	f.server.Start()
	return f, nil
}

func (f *feed) close() {
	f.server.Close()
	f.file.Close()
}

func (f *feed) pages() int { return len(f.offsets) - 1 }

func (f *feed) bytes() int64 { return f.offsets[f.pages()] }

func (f *feed) fill(pageSize int) error {
	out, events := bufio.NewWriterSize(f.file, 64<<10), newGenerator()
	for first := 0; first < f.events; first += pageSize {
		end := min(first+pageSize, f.events)
		fmt.Fprint(out, `{"items":[`)
		for n := first; n < end; n++ {
			if n > first {
				fmt.Fprint(out, ",")
			}
			events.write(out, n)
		}
		next := "null"
		if end < f.events {
			next = strconv.Quote(f.url + strconv.Itoa(f.pages()+1))
		}
		fmt.Fprintf(out, `],"next":%s}`, next)
		if err := out.Flush(); err != nil {
			return err
		}
		offset, err := f.file.Seek(0, io.SeekCurrent)
		if err != nil {
			return err
		}
		f.offsets = append(f.offsets, offset)
	}
	return nil
}

func (f *feed) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.firstRequest.CompareAndSwap(nil, new(time.Now()))
	page, err := strconv.Atoi(r.FormValue("page"))
	if err != nil || page < 0 {
		http.Error(w, "page must be a number from 0", http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if page >= f.pages() { // a contender may read ahead
		fmt.Fprint(w, `{"items":[],"next":null}`)
		return
	}
	if err := f.send(w, page); err != nil {
		log.Printf("page %d: %v", page, err)
	}
}

func (f *feed) send(w http.ResponseWriter, page int) error {
	// Opened anew, the file has an offset of its own, so requests can overlap.
	file, err := os.Open(fmt.Sprintf("/proc/self/fd/%d", f.file.Fd()))
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(f.offsets[page], io.SeekStart); err != nil {
		return err
	}
	size := f.offsets[page+1] - f.offsets[page]
	w.Header().Set("Content-Length", strconv.FormatInt(size, 10))
	_, err = io.CopyN(w, file, size)
	return err
}
