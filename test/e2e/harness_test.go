// Package e2e runs the snug binary against the sandbox, under its own roles.
package e2e

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/snug-k8s/snug/test/loopback"

	"github.com/go-logr/logr"
	"github.com/rogpeppe/go-internal/testscript"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/cli"
	"github.com/snug-k8s/snug/test/sandbox"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"snug":      func() { os.Exit(cli.Main(clock.RealClock{})) },
		shiftedSnug: func() { os.Exit(cli.Main(shiftedClock{file: os.Getenv(shiftVariable)})) },
	})
}

// world is a sandbox with snug's CRDs installed.
type world struct {
	*sandbox.Cluster
	t        *testing.T
	account  string
	minor    uint
	log      string
	operator *exec.Cmd
}

func newWorld(t *testing.T) *world {
	t.Helper()
	// Each sandbox does this too, but the first call must not race with another.
	ctrllog.SetLogger(logr.Discard())
	t.Parallel()
	dir := t.TempDir()
	cluster, err := sandbox.Start(t.Context(), dir)
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Stop()) })
	w := &world{Cluster: cluster, t: t, log: filepath.Join(dir, "snug.log")}
	w.snug(t, "install", "--crds-only")
	w.account, err = cluster.OperatorKubeconfig(t.Context())
	must(t, err)
	server, err := discovery.NewDiscoveryClientForConfigOrDie(cluster.Config).ServerVersion()
	must(t, err)
	w.minor = version.MustParseGeneric(server.GitVersion).Minor()

	t.Cleanup(func() {
		w.stop(syscall.SIGTERM)
		log, _ := os.ReadFile(w.log)
		if bytes.Contains(log, []byte("DATA RACE")) || bytes.Contains(log, []byte("panic")) {
			t.Error("the operator raced or panicked")
		}
		if t.Failed() {
			t.Logf("the operator's log:\n%s", log)
		}
	})
	return w
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w *world) needs(t *testing.T, minor uint) {
	t.Helper()
	if w.minor < minor {
		t.Skipf("needs Kubernetes 1.%d", minor)
	}
}

// try runs a command as the administrator, and returns all that it printed.
func (w *world) try(t *testing.T, args ...string) (string, error) {
	output, err := exec.CommandContext(t.Context(), "snug", append(args, "--kubeconfig", w.Kubeconfig, "--cache-dir", filepath.Dir(w.log))...).CombinedOutput()
	return string(output), err
}

func (w *world) snug(t *testing.T, args ...string) string {
	t.Helper()
	output, err := w.try(t, args...)
	if err != nil {
		t.Fatalf("snug %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return output
}

// run starts the operator with time sped up. Later flags win.
func (w *world) run(flags ...string) { w.operator = w.start("snug", flags...) }

func (w *world) start(command string, flags ...string) *exec.Cmd {
	log, err := os.OpenFile(w.log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	must(w.t, err)
	defer log.Close()
	operator := exec.CommandContext(context.WithoutCancel(w.t.Context()), command, slices.Concat([]string{
		"run", "--kubeconfig", w.account, "--interval=300ms", "--min-history=3s", "--settle=1s", "--metrics-address=0", "--health-address=0",
	}, flags)...)
	operator.Stderr, operator.Env = log, append(os.Environ(), shiftVariable+"="+w.shiftFile())
	must(w.t, operator.Start())
	return operator
}

// runWithWebhook returns once the API server reaches the webhook.
func (w *world) runWithWebhook(flags ...string) {
	address := loopback.Reserve(w.t)
	w.run(append(flags, "--webhook-address="+address, "--webhook-url=https://"+address)...)
	eventually(w.t, func() error {
		probe := &snugv1.WorkloadRecord{ObjectMeta: metav1.ObjectMeta{
			Namespace: sandbox.StateNamespace, Name: "probe", Labels: map[string]string{"snug.dev/probe": "sent"},
		}}
		must(w.t, w.Client.Create(w.t.Context(), probe, client.DryRunAll))
		return expect(probe.Labels["snug.dev/probe"] == "answered", "the webhook doesn't answer")
	})
}

func (w *world) stop(signal syscall.Signal) {
	if w.operator == nil {
		return
	}
	_ = w.operator.Process.Signal(signal) // Wait tells if it had died
	if err := w.operator.Wait(); err != nil && signal == syscall.SIGTERM {
		w.t.Errorf("the operator ended with %v", err)
	}
	w.operator = nil
}

// cycles waits for the operator to go through so many whole cycles.
func (w *world) cycles(t *testing.T, count int64) {
	t.Helper()
	end := w.Metrics.Readings() + count + 1
	eventually(t, func() error { return expect(w.Metrics.Readings() >= end, "the operator makes no cycles") })
}

func (w *world) writes(t *testing.T) []sandbox.Write {
	t.Helper()
	writes, err := w.OperatorWrites()
	must(t, err)
	return writes
}

// scenarios runs each in a namespace of its own, all at once, since they mostly wait.
func (w *world) scenarios(all map[string]func(*space)) {
	var running sync.WaitGroup
	for name, scenario := range all {
		running.Go(func() { w.t.Run(name, func(t *testing.T) { scenario(w.space(t, name)) }) })
	}
	running.Wait()
}

// eventually waits for check to pass, and fails with its last error.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	var last error
	if sandbox.Await(t.Context(), func() (bool, error) { last = check(); return last == nil, nil }) != nil {
		t.Fatal(last)
	}
}

func expect(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}
