//go:build linux

package main

import (
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zstd"
)

// A packing is a way to compress a page: as a Content-Encoding, or as a file of a Content-Type.
type packing struct {
	header, value string
	pack          func(w io.Writer, page body) error
}

var (
	gzipEncoding = &packing{"Content-Encoding", "gzip", packGzip}
	zstdEncoding = &packing{"Content-Encoding", "zstd", packZstd}
	gzipFile     = &packing{"Content-Type", "application/gzip", packGzip}
	zstdFile     = &packing{"Content-Type", "application/zstd", packZstd}
	zipFile      = &packing{"Content-Type", "application/zip", packZip}
)

func packGzip(w io.Writer, page body) error {
	packer := gzip.NewWriter(w)
	return writeAndClose(packer, packer, page)
}

func packZstd(w io.Writer, page body) error {
	packer, err := zstd.NewWriter(w)
	if err != nil {
		return err
	}
	return writeAndClose(packer, packer, page)
}

func packZip(w io.Writer, page body) error {
	archive := zip.NewWriter(w)
	member, err := archive.Create("events.json")
	if err != nil {
		return err
	}
	return writeAndClose(member, archive, page)
}

func writeAndClose(w io.Writer, packer io.Closer, page body) error {
	return errors.Join(page.writeTo(w, nil), packer.Close())
}
