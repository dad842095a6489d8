package manifest

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/snug-k8s/snug/internal/model/compute"
)

// drawMapping spells what follows a key's colon, in any style. An entry draws itself at the indent that it is given.
func drawMapping(t *rapid.T, indent string, flow bool, entries []func(indent string, flow bool) string) string {
	flow = flow || rapid.IntRange(0, 3).Draw(t, "style") == 0
	indent += strings.Repeat(" ", rapid.IntRange(1, 4).Draw(t, "step"))
	var parts []string
	for _, i := range rapid.Permutation([]int{0, 1}).Draw(t, "order") {
		if rapid.IntRange(0, 3).Draw(t, "present") > 0 {
			parts = append(parts, entries[i](indent, flow))
		}
	}
	switch {
	case len(parts) == 0:
		return rapid.SampledFrom([]string{" ", " {}", " { }", " null", " ~"}).Draw(t, "empty")
	case flow:
		return " {" + strings.Join(parts, rapid.SampledFrom([]string{", ", ", # é}\n" + indent}).Draw(t, "comma")) + "}"
	}
	newline := rapid.SampledFrom([]string{"\n", " # é\n", "\n\n", "\n# é\n"}).Draw(t, "newline") + indent
	return newline + strings.Join(parts, newline)
}

func drawPod(t *rapid.T) string {
	scalar := func(key string, values ...string) func(string, bool) string {
		return func(string, bool) string {
			quote := rapid.SampledFrom([]string{"", "'", `"`}).Draw(t, "quote")
			return key + ": " + quote + rapid.SampledFrom(values).Draw(t, key) + quote
		}
	}
	mapping := func(key string, entries ...func(string, bool) string) func(string, bool) string {
		return func(indent string, flow bool) string { return key + ":" + drawMapping(t, indent, flow, entries) }
	}
	resources := mapping("resources",
		mapping("requests", scalar("cpu", "0.1", "500m"), scalar("memory", "64Mi", "1e8")),
		mapping("limits", scalar("cpu", "1", "1500m"), scalar("memory", "0.5Gi", "1G")))
	var spelled strings.Builder
	for _, name := range rapid.Permutation([]string{"app", "other"}).Draw(t, "containers") {
		spelled.WriteString("  - name: " + name + "\n")
		if rapid.IntRange(0, 4).Draw(t, "has resources") > 0 {
			spelled.WriteString("    " + resources("    ", false) + "\n")
		}
		spelled.WriteString(rapid.SampledFrom([]string{"", "    args:\n    - >\n      é\n", "    args: [a,\n      b]\n", "    env:\n    - name: A\n  # é\n"}).Draw(t, "tail"))
	}
	text := podHead + spelled.String()
	if rapid.IntRange(0, 4).Draw(t, "format") == 0 {
		compact, err := yaml.YAMLToJSON([]byte(text))
		var indented bytes.Buffer
		if err != nil || json.Indent(&indented, compact, "", "\t") != nil {
			t.Fatalf("%v in:\n%s", err, text)
		}
		text = rapid.SampledFrom([]string{string(compact), indented.String()}).Draw(t, "json")
	}
	if rapid.Bool().Draw(t, "unterminated") {
		text = strings.TrimSuffix(text, "\n")
	}
	if rapid.Bool().Draw(t, "windows") {
		text = bom + strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

// decode reads as Kubernetes does, and takes app's size out of the pod.
func decode(t *rapid.T, text string) (rest corev1.Pod, s compute.Size) {
	if err := yaml.UnmarshalStrict([]byte(text), &rest); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	for i, c := range rest.Spec.Containers {
		if c.Name == "app" {
			s, rest.Spec.Containers[i].Resources = compute.SizeOf(c.Resources), corev1.ResourceRequirements{}
		}
	}
	return rest, s
}

func TestEditChangesOnlyWhatWasAsked(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, amount := drawPod(t), rapid.SampledFrom([]int64{0, 64, 100, 512, 1000, 2000})
		asked := size(amount.Draw(t, "cpu"), amount.Draw(t, "memory"), amount.Draw(t, "cpu limit"), amount.Draw(t, "memory limit"))
		edited, notes := editText(t, text, app(asked))
		restBefore, before := decode(t, text)
		restAfter, after := decode(t, edited)
		if diff := cmp.Diff(restBefore, restAfter); diff != "" || strings.Count(text, "é") != strings.Count(edited, "é") {
			t.Fatalf("more than the size changed: %s\n%s", diff, edited)
		}
		if strings.Contains(text, "\r") && strings.Count(edited, "\n") != strings.Count(edited, "\r\n") {
			t.Fatalf("line ends are mixed in %q", edited)
		}
		for _, r := range compute.Resources() {
			request, limit := before.Request[r], before.Limit[r]
			if asked.Request[r] != 0 {
				request = asked.Request[r]
			}
			if asked.Limit[r] != 0 {
				limit = asked.Limit[r]
			}
			fits := request <= compute.OrUnbounded(limit)
			if after.Request[r] > after.Ceiling(r) || fits && (after.Request[r] != request || after.Limit[r] != limit) {
				t.Fatalf("asked for %v and got %v, with notes %q, from:\n%s", asked, after, notes, text)
			}
		}
		if again, _ := editText(t, edited, app(asked)); again != edited {
			t.Fatalf("a second run made\n%s\nof\n%s", again, edited)
		}
	})
}

func FuzzEdit(f *testing.F) {
	f.Add(pod)
	f.Add(podHead + "  - &a {name: b, resources: {limits: ~}}\n  - <<: *a\n    name: app\n    args:\n    - |\n      x\n")
	f.Add(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"web"},"spec":{"containers":[{"name":"app","resources":{}}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Read([]string{"-"}, strings.NewReader(text), Options{RefuseBroken: true}); err != nil {
			t.Skip(err)
		}
		change := app(size(250, 64, 0, 128))
		edited, _ := editText(t, text, change)
		if again, _ := editText(t, edited, change); again != edited {
			t.Errorf("a second run made %q of %q", again, edited)
		}
	})
}
