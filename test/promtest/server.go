// Package promtest runs a real Prometheus on loopback, filled with a made-up cluster's series.
package promtest

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"math"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"k8s.io/apimachinery/pkg/util/wait"
)

// Start runs a Prometheus with these series until the test ends, and returns its URL. It skips the
// test if there is no Prometheus.
func Start(t testing.TB, data *Data, flags ...string) string {
	t.Helper()
	program, dir := findProgram(t), t.TempDir()
	config := filepath.Join(dir, "prometheus.yaml")
	if err := os.WriteFile(config, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	listener.Close()

	var log bytes.Buffer
	command := exec.CommandContext(t.Context(), program, append([]string{
		"--config.file=" + config, "--storage.tsdb.path=" + filepath.Join(dir, "data"),
		"--web.listen-address=" + address, "--web.enable-remote-write-receiver", "--log.level=warn",
		// The head takes samples only as far back as half a block.
		"--storage.tsdb.min-block-duration=90d", "--storage.tsdb.max-block-duration=90d", "--storage.tsdb.retention.time=50y",
	}, flags...)...)
	command.Stderr = &log
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = command.Wait() // killed with the test's context
		if t.Failed() {
			t.Logf("Prometheus logged:\n%s", &log)
		}
	})

	url := "http://" + address
	err = wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		return call(ctx, http.MethodGet, url+"/-/ready", nil) == nil, nil
	})
	if err != nil {
		t.Fatalf("Prometheus didn't get ready (it must be 2.33 or later): %v", err)
	}
	for batch := range slices.Chunk(data.series, 20) {
		if err := call(t.Context(), http.MethodPost, url+"/api/v1/write", writeRequest(batch)); err != nil {
			t.Fatalf("filling Prometheus: %v", err)
		}
	}
	return url
}

// findProgram takes what make prometheus left in the checkout, or else one from the PATH.
func findProgram(t testing.TB) string {
	for dir, _ := os.Getwd(); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if program, err := exec.LookPath(filepath.Join(dir, ".cache", "prometheus", "prometheus")); err == nil {
			return program
		}
	}
	program, err := exec.LookPath("prometheus")
	if err != nil {
		t.Skip("there is no Prometheus: put one on the PATH (apt install prometheus, brew install prometheus), or install micromamba and run make prometheus")
	}
	return program
}

func call(ctx context.Context, method, url string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-protobuf")
	request.Header.Set("Content-Encoding", "snappy")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if answer, _ := io.ReadAll(response.Body); response.StatusCode/100 != 2 {
		return fmt.Errorf("%s: %s", response.Status, answer)
	}
	return nil
}

// writeRequest encodes a remote write by hand, as its Go types would bring in all of Prometheus.
func writeRequest(batch []series) []byte {
	field := func(to []byte, number protowire.Number, value []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(to, number, protowire.BytesType), value)
	}
	var request []byte
	for _, s := range batch {
		var encoded []byte
		for _, name := range slices.Sorted(maps.Keys(s.labels)) {
			encoded = field(encoded, 1, field(field(nil, 1, []byte(name)), 2, []byte(s.labels[name])))
		}
		for _, p := range s.points {
			sample := protowire.AppendFixed64(protowire.AppendTag(nil, 1, protowire.Fixed64Type), math.Float64bits(p.value))
			sample = protowire.AppendVarint(protowire.AppendTag(sample, 2, protowire.VarintType), uint64(p.at.UnixMilli()))
			encoded = field(encoded, 2, sample)
		}
		request = field(request, 1, encoded)
	}
	// A snappy block that is one literal, with a four-byte length.
	block := append(binary.AppendUvarint(nil, uint64(len(request))), 63<<2)
	return append(binary.LittleEndian.AppendUint32(block, uint32(len(request)-1)), request...)
}
