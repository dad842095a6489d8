// Package compat holds this checkout to what the last release showed its users, and to what it stored.
//
// The same probes list the names that a binary answers to. The release's lists are frozen in testdata, and go test -update
// writes them again from the release itself. Names may be added, and never lost.
package compat

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/utils/clock"

	"github.com/snug-k8s/snug/internal/cli"
	"github.com/snug-k8s/snug/test/sandbox"
)

const (
	releaseCommit = "d77663cad51dbf372dcbeb3d9481b526dd1f7da1"
	checkout      = "../.."
	// current is this checkout's snug, which TestMain puts on the PATH.
	current = "snug"
)

func TestMain(m *testing.M) {
	flag.Bool("update", false, "freeze what the release does in testdata")
	testscript.Main(m, map[string]func(){current: func() { os.Exit(cli.Main(clock.RealClock{})) }})
}

func updating() bool { return flag.Lookup("update").Value.String() == "true" }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually waits for check to pass, and fails with its last error.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	var last error
	if sandbox.Await(t.Context(), func() (bool, error) { last = check(); return last == nil, nil }) != nil {
		t.Fatal(last)
	}
}

// buildRelease returns the release's binary, which is built once. Without the Git history there is none.
func buildRelease(t *testing.T) (path string) {
	path, err := filepath.Abs(filepath.Join(checkout, ".cache", "release-"+releaseCommit[:7], "snug"))
	must(t, err)
	if _, err := os.Stat(path); err == nil {
		return path
	}
	archive, err := exec.CommandContext(t.Context(), "git", "-C", checkout, "archive", releaseCommit).Output()
	if err != nil {
		t.Logf("Git doesn't have the release (%v), so its frozen output stands in.", err)
		return ""
	}
	source := t.TempDir()
	unpack := exec.CommandContext(t.Context(), "tar", "-x", "-C", source)
	unpack.Stdin = bytes.NewReader(archive)
	// Under another name first, so that an interrupted build leaves no binary to trust.
	unfinished := fmt.Sprintf("%s.%d", path, os.Getpid())
	for _, step := range []*exec.Cmd{unpack, exec.CommandContext(t.Context(), "go", "-C", source, "build", "-ldflags=-s -w", "-o", unfinished, "./cmd/snug")} {
		if output, err := step.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", step, err, output)
		}
	}
	must(t, os.Rename(unfinished, path))
	return path
}

// user runs one binary in a copy of testdata/files, and notes the names that it answers to.
type user struct {
	t                          *testing.T
	binary, folder, kubeconfig string
	names                      map[string]bool
}

func newUser(t *testing.T, binary, kubeconfig string) *user {
	u := &user{t, binary, t.TempDir(), kubeconfig, map[string]bool{}}
	must(t, errors.Join(os.CopyFS(u.folder, os.DirFS("testdata/files")), os.WriteFile(filepath.Join(u.folder, "usage.csv"), recentUsage(), 0o600)))
	return u
}

func (u *user) command(line string) *exec.Cmd {
	command := exec.CommandContext(context.WithoutCancel(u.t.Context()), u.binary, strings.Fields(line)...)
	command.Dir, command.Env = u.folder, []string{"HOME=" + u.folder, "KUBECONFIG=" + u.kubeconfig}
	return command
}

// try returns what a command printed on stdout, and its exit code.
func (u *user) try(line string) (stdout []byte, code int) {
	stdout, err := u.command(line).Output()
	if exit, exited := errors.AsType[*exec.ExitError](err); exited {
		u.t.Logf("%s %s: %v\n%s", u.binary, line, err, exit.Stderr)
		return stdout, exit.ExitCode()
	}
	must(u.t, err)
	return stdout, 0
}

func (u *user) run(line string) []byte {
	u.t.Helper()
	stdout, code := u.try(line)
	if code != 0 {
		u.t.FailNow()
	}
	return stdout
}

// start leaves a command running until stop is called, or the test ends.
func (u *user) start(line string) (stop func()) {
	var log bytes.Buffer
	command := u.command(line)
	command.Stderr = &log
	must(u.t, command.Start())
	stop = func() {
		if command.ProcessState == nil {
			if err := errors.Join(command.Process.Signal(syscall.SIGTERM), command.Wait()); err != nil {
				u.t.Errorf("%s ended with %v", command, err)
			}
			u.t.Logf("%s:\n%s", command, &log)
		}
	}
	u.t.Cleanup(stop)
	return stop
}

func (u *user) note(format string, args ...any) { u.names[fmt.Sprintf(format, args...)] = true }

// keeps fails for each frozen name that the user didn't meet.
func (u *user) keeps(file string) {
	frozen, err := os.ReadFile(file)
	must(u.t, err)
	for name := range strings.Lines(string(frozen)) {
		name = strings.TrimSpace(name)
		if !u.names[name] {
			u.t.Errorf("lost since the release: %s", name)
		}
	}
}

// matches fails unless the frozen names are just those that the release's user met.
func (u *user) matches(file string) {
	met := []byte(strings.Join(slices.Sorted(maps.Keys(u.names)), "\n") + "\n")
	if updating() {
		must(u.t, os.WriteFile(file, met, 0o600))
	}
	frozen, err := os.ReadFile(file)
	must(u.t, err)
	if difference := udiff.Unified(file, "the release", string(frozen), string(met)); difference != "" {
		u.t.Errorf("%s is not what the release does. After changing a probe, run go test -update.\n%s", file, difference)
	}
}

func TestRelease(t *testing.T) {
	release := buildRelease(t)
	t.Run("offline", func(t *testing.T) {
		t.Parallel()
		const frozen = "testdata/offline.txt"
		if release != "" {
			newUser(t, release, os.DevNull).probeOffline().matches(frozen)
		}
		newUser(t, current, os.DevNull).probeOffline().keeps(frozen)
	})
	t.Run("upgrade", func(t *testing.T) {
		t.Parallel()
		testUpgrade(t, release)
	})
}
