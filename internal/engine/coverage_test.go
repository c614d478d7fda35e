package engine

import (
	"bytes"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/coverage"
	"http_loader/internal/decode"
	"http_loader/internal/source"
	"http_loader/internal/source/kinds"
)

// BenchmarkCoverage reads a page of 1,000 events with ids, and counts it as if each page had a commit of its own.
func BenchmarkCoverage(b *testing.B) {
	in := config.Input{Name: "bench"}
	for key, value := range map[string]string{"url": "http://api.test/", "since_param": "since", "id_path": ".id", "time_path": ".at"} {
		in.Properties = append(in.Properties, config.Property{Key: key, Value: value})
	}
	c, err := kinds.Parse(in, slog.New(slog.DiscardHandler))
	if err != nil {
		b.Fatal(err)
	}
	page := []byte("[")
	for i := range 1000 {
		at := time.Now().Add(time.Duration(i-1000) * time.Second).Format(time.RFC3339Nano)
		page = fmt.Appendf(page, `{"id":"evt-%06d","at":%q,"actor":{"name":"user@example.com","ip":"192.0.2.1"},"text":"%0200d"},`, i, at, i)
	}
	page[len(page)-1] = ']'
	for _, dated := range []bool{false, true} {
		b.Run(fmt.Sprint("dated=", dated), func(b *testing.B) {
			s := &Source{options: Options{Config: c}}
			reader := source.Options{Config: c, Encoding: decode.MsgPack}.NewReader(decode.Reader{Sum: true}, c.Events)
			reader.Dated = dated
			for b.Loop() {
				read, err := reader.Read(b.Context(), bytes.NewReader(page), decode.Origin{})
				if err != nil || read.Records.Len() != 1000 {
					b.Fatal(err)
				}
				coverage.Ledger{}.Apply(s.covered(source.Step{Records: read.Records}))
				read.Records.Close()
			}
		})
	}
}
