package servers

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
)

// The one account of an S3 gateway.
const (
	S3KeyID  = "AKIATESTGATEWAY"
	S3Secret = "gateway/secret+key"
)

// IsolateAWS keeps the AWS SDK in this process from the metadata addresses, and from the credentials of
// whoever runs the tests. It belongs in TestMain, and returns the same environment for other processes.
func IsolateAWS() []string {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			_ = os.Unsetenv(name) // the name is valid
		}
	}
	env := []string{"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		_ = os.Setenv(name, value) // likewise
	}
	return env
}

// SeaweedFS starts an S3 gateway that checks signatures.
func SeaweedFS(t testing.TB) *API {
	t.Helper()
	program, dir := find(t, "weed"), t.TempDir()
	accounts := write(t, dir, "s3.json", fmt.Sprintf(
		`{"identities": [{"name": "test", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin"]}]}`, S3KeyID, S3Secret))
	args := []string{
		"server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-master.telemetry=false",
		"-s3", "-s3.config=" + accounts, "-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock",
		"-master.volumeSizeLimitMB=8", "-volume.minFreeSpace=0", "-volume.preStopSeconds=0",
	}
	listeners := []string{"s3.port", "s3.port.grpc", "master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc"}
	addrs := freeAddrs(t, len(listeners))
	for i, listener := range listeners {
		_, port, _ := net.SplitHostPort(addrs[i])
		args = append(args, "-"+listener+"="+port)
		if part, ok := strings.CutSuffix(listener, ".port.grpc"); ok { // each also gets a socket, at a fixed path
			t.Cleanup(func() { _ = os.Remove("/tmp/seaweedfs-" + part + "-grpc-" + port + ".sock") })
		}
	}
	p := start(t, dir, addrs[0], program, args...)
	t.Cleanup(func() { _ = p.kill() }) // a clean stop takes over ten seconds
	return &API{process: p, URL: "http://" + addrs[0]}
}
