package manifest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/workload"
)

const podHead = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\nspec:\n  containers:\n"

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func target(kind, name, container string) Target {
	return Target{Owners: []workload.Ref{{Kind: kind, Namespace: "shop", Name: name}}, Container: container}
}

// size takes millicores and MiB.
func size(cpu, memory, cpuLimit, memoryLimit int64) compute.Size {
	return compute.Size{Request: compute.Amounts{cpu, memory * compute.MiB}, Limit: compute.Amounts{cpuLimit, memoryLimit * compute.MiB}}
}

func app(s compute.Size) Change { return Change{Target: target("", "web", "app"), Size: s} }

// current is the size of web's first container.
func current(set *Set, kind string) (size compute.Size) {
	if containers := set.Pod(target(kind, "web", "").Owners, nil).Spec.Containers; len(containers) > 0 {
		size = compute.SizeOf(containers[0].Resources)
	}
	return size
}

func readText(t failer, text string) *Set {
	t.Helper()
	set, err := Read([]string{"-"}, strings.NewReader(text), Options{RefuseBroken: true})
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return set
}

func editText(t failer, text string, changes ...Change) (edited string, notes []string) {
	t.Helper()
	edits := readText(t, text).Edit(changes)
	if len(edits.files) == 0 {
		return text, edits.Notes()
	}
	edited = string(edits.files[0].edited)
	if patched, err := udiff.Apply(text, edits.files[0].lineEdits()); err != nil || patched != edited {
		t.Fatalf("the diff gives %q, %v, want %q", patched, err, edited)
	}
	return edited, edits.Notes()
}

// inFolder makes the files in a new working directory.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		must(t, os.WriteFile(name, []byte(content), 0o644))
	}
}

func contentOf(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	must(t, err)
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantNote asks for a note with the words, or for none if they are empty.
func wantNote(t *testing.T, notes []string, words string) {
	t.Helper()
	if all := strings.Join(notes, "\n"); !strings.Contains(all, words) || words == "" && all != "" {
		t.Errorf("notes are %q, want %q", notes, words)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("the error is %v, want %q", err, words)
	}
}
