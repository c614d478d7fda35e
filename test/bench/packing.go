//go:build linux

package main

import (
	"io"

	"github.com/klauspost/compress/gzip"
)

// A packing is a way to compress a page: as a Content-Encoding, or as a file of a Content-Type.
type packing struct {
	header, value string
	pack          func(w io.Writer, page body) error
}

var gzipEncoding = &packing{"Content-Encoding", "gzip", packGzip}

func packGzip(w io.Writer, page body) error { return writeAndClose(gzip.NewWriter(w), page) }

func writeAndClose(w io.WriteCloser, page body) error {
	if err := page.writeTo(w, nil); err != nil {
		return err
	}
	return w.Close()
}
