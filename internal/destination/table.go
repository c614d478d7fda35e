package destination

import (
	"slices"
	"strconv"
	"strings"
)

// A row is what the source of some outputs says, from Fluent Bit 3.2.0 to Newest.
type row struct {
	names []string
	// risks are tried in order. An output that runs none reports an outage or overload to the engine.
	risks []risk
	// maxRecords and maxBytes are what a chunk must fit, and batch gives maxRecords where keys decide it.
	// Bytes are of msgpack, so they leave room for the longer JSON that is sent. limit gives the reason.
	maxRecords, maxBytes int
	batch                func(Plugin) int
	limit                string
	dirs                 func(Plugin, Version) []string
	// discards is what may still be lost unseen while the destination is healthy.
	discards string
	// local outputs have no destination that could fail, and metricsOnly ones are given no records.
	local, metricsOnly bool
}

const (
	kiB = 1 << 10
	miB = 1 << 20

	// manyRetries is 11 days at the fastest that s3 retries, once a second.
	manyRetries = 1_000_000

	partlyRefused  = "reports success for a bulk request of which some items were refused"
	ownBuffer      = "reports success once records are in its own buffer"
	givesUp        = ownBuffer + ", and gives them up after a few failed uploads"
	unacknowledged = "gets no acknowledgement, so what is on its way when the receiver fails is lost"
	onAVolume      = "in a container, `store_dir` must be on a volume"
	bulkLimit      = "one event for each 512 bytes of `buffer_size` (1,000), as a longer response counts as a failure"
	withoutID      = "With `write_operation` update or upsert, events that lack their `id_key`"
)

// s3Buffer keeps whole objects, under names that no later one replaces, where a restart finds them.
var s3Buffer = []setting{
	on("use_put_object"),
	lastingStoreDir("/var/lib/fluent-bit/s3"),
	{Property{"static_file_path", "off"}, func(p Plugin) bool {
		format := p.Get("s3_key_format")
		return off("static_file_path").met(p) || strings.Contains(format, "$UUID") || strings.Contains(format, "$INDEX")
	}},
}

// s3Retries is a number, as s3 takes no_limits for 5.
var s3Retries = setting{Property{"retry_limit", strconv.Itoa(manyRetries)}, func(p Plugin) bool {
	limit, _ := strconv.Atoi(p.Get("retry_limit")) // a word is too few
	return limit >= manyRetries
}}

var table = []row{
	{names: []string{"azure"}, discards: "The service cuts values over 32 KB"},
	{names: []string{"azure_blob"}, risks: []risk{
		{since: Version{4, 0, 3}, why: givesUp, fix: []setting{off("buffering_enabled")}},
		{why: "reports success for a block whose commit was refused", fix: []setting{is("blob_type", "appendblob", "")}},
	}},
	{
		names:    []string{"azure_kusto"},
		risks:    []risk{{since: Version{4, 0, 1}, why: givesUp, fix: []setting{off("buffering_enabled")}}},
		discards: "Ingestion is queued, and can fail later",
	},
	{names: []string{"azure_logs_ingestion"}, maxBytes: 512 * kiB, limit: "the service takes 1 MB", discards: "The service cuts values over 64 KB"},
	{
		names: []string{"bigquery"},
		risks: []risk{{
			why:   "does not read which rows of a request were refused",
			least: []setting{on("skip_invalid_rows"), on("ignore_unknown_values")},
		}},
		maxRecords: 50_000, limit: "the service takes no more",
		discards: "Rows that do not fit the schema, and without `skip_invalid_rows` the rest of their chunk",
	},
	{
		names: []string{"chronicle"},
		risks: []risk{{
			when: "`namespace_key`, or a `label` from the record", applies: splitsByRecord, key: "namespace_key",
			why:  "sends a chunk in parts by namespace and labels, and reports only on the last",
			note: "a fixed `namespace` and fixed labels are safe",
		}},
		maxRecords: 1000, maxBytes: 128 * kiB, limit: "it splits at 1 MiB of JSON, and reports only on the last part",
		discards: "Events that lack their `log_key`",
	},
	{
		names:    []string{"cloudwatch_logs"},
		discards: "Events that the service finds too old (14 days) or too new, or that lack their `log_key`. It cuts those over 1 MB, or 256 KB before 4.2.2",
	},
	{
		names: []string{"datadog"}, maxRecords: 1000, maxBytes: 2 * miB, limit: "the service takes 1,000 events and 5 MB",
		discards: "The service drops events whose time is over 18 hours ago, and cuts those over 1 MB",
	},
	{
		names: []string{"es"},
		risks: []risk{{
			when: "`http_api_key` or `upstream`", applies: has("http_api_key", "upstream"), key: "name", why: partlyRefused,
			note: "`name: opensearch` is safe, but needs `http_user` and one `host`",
		}, {
			when: "`cloud_id` or `cloud_auth`", applies: has("cloud_id", "cloud_auth"), why: partlyRefused,
			fix:  []setting{is("name", "opensearch")},
			note: "with `host`, `port`, `tls`, `http_user` and `http_passwd` in place of `cloud_id` and `cloud_auth`",
		}, {
			why: partlyRefused, fix: []setting{is("name", "opensearch")},
			note: "that output sends the same requests, and checks every item",
		}},
		batch: bulkSize, limit: bulkLimit,
		discards: "Events that the index refuses. " + withoutID,
	},
	{
		names: []string{"file", "plot"}, dirs: fileDirs,
		discards: "It does not notice a full disk, so the input watches that. From 5.1, what `on_missing_field` or `on_limit_reached` says to drop",
	},
	{names: []string{"forward"}, risks: []risk{{
		when: "`upstream`", applies: has("upstream"), key: "upstream",
		why:  "waits for an acknowledgement only if its upstream file says so, which the input cannot see",
		note: "it is safe if every node in that file has `require_ack_response on`",
	}, {
		why: unacknowledged, fix: []setting{on("require_ack_response")},
	}}},
	{
		names: []string{"gcs"}, dirs: storeDir("/tmp/fluent-bit/gcs"),
		risks: []risk{{why: ownBuffer, least: []setting{lastingStoreDir("/var/lib/fluent-bit/gcs")}, note: onAVolume}},
	},
	{names: []string{"gelf", "syslog"}, risks: []risk{{why: unacknowledged, least: []setting{is("mode", "tcp", "tls")}}}},
	{
		names: []string{"http"}, batch: oneWithBodyKey,
		limit: "one event with `body_key`, as it then reports only on the last",
	},
	{names: []string{"influxdb"}, risks: []risk{{why: "reports success whatever the status of the response"}}},
	{
		names: []string{"kafka"},
		risks: []risk{{
			why:   "reports success once records are in its queue in memory, which a stop during an outage loses",
			least: []setting{is("rdkafka.message.timeout.ms", "0")},
		}},
		discards: "Messages that the broker refuses, such as those that are too large",
	},
	{names: []string{"kafka-rest"}, risks: []risk{{why: "does not read which records of a request failed"}}},
	{names: []string{"kinesis_firehose", "kinesis_streams"}, discards: "Events over 1 MB, or that lack their `log_key`"},
	{names: []string{"logdna", "skywalking", "td"}},
	{names: []string{"loki"}, risks: []risk{{
		since: Version{5, 0, 8}, when: "`tenant_id_key`", applies: has("tenant_id_key"),
		why: "reports success if any one tenant took its part of a chunk",
		fix: []setting{is("tenant_id_key_error_handling", "partial_error")},
	}}},
	{names: []string{"nats", "tcp", "udp", "websocket"}, risks: []risk{{why: unacknowledged}}},
	{
		names: []string{"nrlogs"}, maxBytes: 512 * kiB, limit: "the service takes 1 MB",
		discards: "The service checks events after it has answered, and drops those that are too old",
	},
	{
		names: []string{"opensearch"}, batch: bulkSize, limit: bulkLimit,
		discards: withoutID + ". Events whose id is in the index already count as delivered",
	},
	{
		names: []string{"opentelemetry"},
		risks: []risk{{
			before: Version{4, 2, 3}, why: "does not read the status of a gRPC call",
			fix: []setting{off("grpc")}, note: "with the receiver's port for HTTP, usually 4318",
		}},
		batch: batchSize, limit: "`batch_size` events (1,000), as it reports only on the last batch",
		discards: "Events that the receiver rejects in a `partial_success`",
	},
	{
		names: []string{"oracle_log_analytics"}, maxBytes: miB, limit: "the service takes 2 MB",
		discards: "All of an event but its `log` or `message`",
	},
	{names: []string{"pgsql"}, risks: []risk{{why: "does not wait for the result of an insert", fix: []setting{off("async")}}}},
	{
		names: []string{"s3"}, dirs: storeDir("/tmp/fluent-bit/s3"),
		risks: []risk{
			{before: Version{4, 2, 1}, why: givesUp, least: s3Buffer, note: "later releases can be made safe"},
			{why: givesUp, fix: append([]setting{s3Retries}, s3Buffer...), note: onAVolume},
		},
		discards: "Events that lack their `log_key`. The buffer outlasts a kill, but is not synced against a power cut",
	},
	{names: []string{"slack"}, maxBytes: 16 * kiB, limit: "the service cuts a message at 40,000 characters"},
	{names: []string{"splunk"}, discards: "It does not ask for indexer acknowledgement, so what Splunk has received and then loses"},
	{names: []string{"stackdriver"}, discards: "The service drops events that are older than the bucket's retention"},

	{names: []string{"counter", "exit", "flowcounter", "lib", "null", "stdout", "vivo_exporter"}, local: true},
	{names: []string{"calyptia", "prometheus_exporter", "prometheus_remote_write"}, metricsOnly: true},
}

// rowOf returns the row of an output plugin, or an empty one.
func rowOf(name string) row {
	for _, r := range table {
		if slices.Contains(r.names, name) {
			return r
		}
	}
	return row{}
}

// CanFail reports whether an output has a destination that may be down for a while.
func (p Plugin) CanFail() bool { return !rowOf(p.Name).local }

func splitsByRecord(output Plugin) bool {
	return output.Get("namespace_key") != "" || slices.ContainsFunc(output.Properties, func(p Property) bool {
		return strings.EqualFold(p.Key, "label") && strings.Contains(p.Value, "$")
	})
}
