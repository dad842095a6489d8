package manifest

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
)

const anchored = `# a comment
apiVersion: example.com/v1
kind: Cache
metadata: {name: web}
base: &base
  mode: Off
  port: 010
spec:
  <<: *base
  quoted: "Off"
  since: 2020-01-01
  items:
  - 0.5
  - name: b
    copy: *base
`

func TestObjectsAreAsKubectlReadsThem(t *testing.T) {
	base := map[string]any{"mode": false, "port": int64(8)}
	want := map[string]any{
		"mode": false, "port": int64(8), "quoted": "Off", "since": "2020-01-01",
		"items": []any{0.5, map[string]any{"name": "b", "copy": base}},
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(anchored)
	must(t, err)
	for name, text := range map[string]string{"plain": anchored, "windows": bom + strings.ReplaceAll(anchored, "\n", "\r\n"), "powershell": utf16} {
		o := readText(t, text).Objects()[0]
		if diff := cmp.Diff(want, o.Object["spec"]); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		for path, line := range map[string]int{
			"": 2, "spec": 8, "spec mode": 6, "spec absent deeper": 8, "spec items 0": 13, "spec items 1 copy": 15, "spec items 1 copy port": 7, "spec items 2": 12,
		} {
			if got := o.Line(strings.Fields(path)...); got != line {
				t.Errorf("%s: the line of %q is %d, want %d", name, path, got, line)
			}
		}
	}
}

func TestEveryWayToHoldSeveralObjects(t *testing.T) {
	object := func(name string) string {
		return `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "` + name + `"}}`
	}
	a, b := object("a"), object("b")
	for name, text := range map[string]string{
		"documents":   "%YAML 1.1\n--- " + a + "\n--- " + b + "\n...\n---\n# nothing\n",
		"list":        "kind: List\nitems: [" + a + ",\n  " + b + "]\n",
		"typed list":  "{apiVersion: v1, kind: PodList, items: [\n{metadata: {name: a}},\n{metadata: {name: b}}]}",
		"array":       "[\n" + a + ",\n" + b + "]",
		"JSON stream": "\n" + a + "\n" + b + "\n",
	} {
		var got []string
		for _, o := range readText(t, text).Objects() {
			got = append(got, fmt.Sprint(o.GetAPIVersion(), " ", o.GetKind(), " ", o.GetName(), " ", o.File, ":", o.Line()))
		}
		if want := []string{"v1 Pod a stdin:2", "v1 Pod b stdin:3"}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

// If the libraries come to read these, one of them can replace valueOf.
func TestWhatNoOneLibraryReads(t *testing.T) {
	const object = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "%s"}}`
	asYAML := func(text string) error { return kubeyaml.Unmarshal([]byte(text), new(any)) }
	asEither := func(text string) error {
		return kubeyaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096).Decode(new(any))
	}
	for name, tc := range map[string]struct {
		text    string
		library func(string) error
	}{
		"a/b":        {fmt.Sprintf(object, `a\/b`), asYAML},
		"\U0001F600": {fmt.Sprintf(object, `\ud83d\ude00`), asYAML},
		"a":          {"--- " + fmt.Sprintf(object, "a"), asEither},
	} {
		if tc.library(tc.text) == nil {
			t.Errorf("the library now reads %s", tc.text)
		}
		if got := readText(t, tc.text).Objects()[0].GetName(); got != name {
			t.Errorf("the name in %s is read as %q", tc.text, got)
		}
	}
}

func TestReadGoesOnPastBrokenFiles(t *testing.T) {
	inFolder(t, map[string]string{
		"named.yaml":       "a: 1\nb: c: d\n",
		"in/found.yaml":    pod + "---\nkind: Secret\ndata: {~: hunter2}\n",
		"in/good.yaml":     pod + "---\nkind: Pod\nmetadata: {name: no-version}\n",
		"in/tsconfig.json": "{\n // a: comment\n \"a\": [}\n",
	})
	set, err := Read([]string{"named.yaml", "in"}, nil, Options{Namespace: "shop"})
	must(t, err)
	if objects := set.Objects(); len(objects) != 1 || objects[0].Namespace != "shop" || objects[0].GetNamespace() != "" {
		t.Errorf("the objects are %v", objects)
	}
	broken := errors.Join(set.Broken()...)
	wantError(t, broken, "named.yaml:2: not valid")
	wantError(t, broken, "found.yaml:14: kubectl can't read")
	if len(set.Broken()) != 2 || strings.Contains(broken.Error(), "hunter2") {
		t.Errorf("the broken files are %v", broken)
	}
	wantNote(t, set.Notes(), "good.yaml:14: no object")
	wantNote(t, set.Notes(), "tsconfig.json:")
}

func TestWhatIsReadThroughAConversionIsNotEdited(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(pod)
	must(t, err)
	stream := `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"web"},"spec":{"containers":[{"name":"app"}]}} {}`
	for words, text := range map[string]string{"UTF-16": utf16, "stream of JSON": stream} {
		edited, notes := editText(t, text, app(size(250, 64, 0, 0)))
		wantNote(t, notes, words)
		if edited != text {
			t.Errorf("it became %q", edited)
		}
	}
}

// FuzzRead compares the reader with kubectl's, wherever both accept a text.
func FuzzRead(f *testing.F) {
	f.Add(anchored)
	f.Add(pod + "---\n" + pod)
	f.Add("kind: PodList\napiVersion: v1\nitems:\n- metadata: {name: a}\n")
	f.Add(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a\/\ud83d\ude00"}}` + "\n{}")
	f.Fuzz(func(t *testing.T, text string) {
		set, err := Read([]string{"-"}, strings.NewReader(text), Options{})
		must(t, err)
		var ours []map[string]any
		for _, o := range set.Objects() {
			ours = append(ours, o.DeepCopy().Object)
			if line := o.Line("spec", "containers", "0", "name"); line < 1 || line > len(text) {
				t.Errorf("the line is %d", line)
			}
		}
		if len(set.Broken()) > 0 || slices.ContainsFunc(set.Notes(), func(note string) bool { return strings.Contains(note, "Helm") }) {
			return
		}
		for decoder := kubeyaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096); ; {
			var theirs unstructured.Unstructured
			if err := decoder.Decode(&theirs); err != nil {
				if !errors.Is(err, io.EOF) {
					t.Skip(err)
				}
				return
			}
			same := func(o map[string]any) bool { return cmp.Equal(o, theirs.Object) }
			if theirs.GetName() != "" && theirs.GetAPIVersion() != "" && theirs.GetKind() != "" && !theirs.IsList() && !slices.ContainsFunc(ours, same) {
				t.Fatalf("kubectl reads %v, and snug %v", theirs.Object, ours)
			}
		}
	})
}
