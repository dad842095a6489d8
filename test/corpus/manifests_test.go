package corpus

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/snug-k8s/snug/internal/gitops/check"
	"github.com/snug-k8s/snug/internal/gitops/manifest"
)

// TestManifests wants a finding for each labelled fault, and a label for each warning and error.
func TestManifests(t *testing.T) {
	root := folder(t, "manifests")
	for name, label := range manifestLabels(t, filepath.Join(root, "SOURCES.tsv")) {
		t.Run(name, func(t *testing.T) {
			set, err := manifest.Read([]string{filepath.Join(root, name)}, nil, manifest.Options{})
			if err != nil || len(set.Objects()) == 0 {
				t.Fatalf("no objects: %v", err)
			}
			findings := check.Run(check.Input{Objects: set.Objects(), Broken: set.Broken(), MakerOf: set.MakerOf})
			labelled := rulesIn(label)
			for _, rule := range labelled {
				if !slices.ContainsFunc(findings, func(f check.Finding) bool { return f.Rule == rule }) {
					t.Errorf("%s is labelled, and was not found", rule)
				}
			}
			for _, f := range findings {
				if f.Severity != check.Info && !slices.Contains(labelled, f.Rule) {
					t.Errorf("%v is not in the label %q", f, label)
				}
			}
		})
	}
}

// manifestLabels gives the faults of each folder, which are in the sixth column of any of its files.
func manifestLabels(t *testing.T, table string) map[string]string {
	t.Helper()
	content, err := os.ReadFile(table)
	if err != nil {
		t.Fatal(err)
	}
	labels := map[string]string{}
	for _, row := range strings.Split(strings.TrimSpace(string(content)), "\n")[1:] {
		cells := strings.Split(row, "\t")
		labels[path.Dir(cells[0])] = cells[5]
	}
	if len(labels) == 0 {
		t.Fatalf("%s has no rows", table)
	}
	return labels
}

// rulesIn reads a label such as "removed-api (HPA); min-equals-max; note: ...". Any hyphenated word outside the
// brackets and the notes counts, so a fault that has no rule fails the test.
func rulesIn(label string) (rules []check.RuleName) {
	faults, _, _ := strings.Cut(regexp.MustCompile(`\([^)]*\)`).ReplaceAllString(label, ""), "note:")
	// The one rule covers an object's version and its target's.
	faults = strings.ReplaceAll(faults, "target-removed-group", string(check.RemovedAPI))
	for _, name := range regexp.MustCompile(`[a-z]+(-[a-z]+)+`).FindAllString(faults, -1) {
		rules = append(rules, check.RuleName(name))
	}
	return rules
}
