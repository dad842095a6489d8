package corpus

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/snug-k8s/snug/internal/gitops/crd"
	"github.com/snug-k8s/snug/internal/gitops/manifest"
	"github.com/snug-k8s/snug/test/sandbox"
)

// TestCRDs takes VERDICTS.tsv, which says how API servers judged each file, and PAIRS.tsv, which lists upgrades.
func TestCRDs(t *testing.T) {
	dir := folder(t, "crds")
	cluster, err := sandbox.Start(t.Context(), t.TempDir())
	crdMust(t, err)
	t.Cleanup(func() { crdMust(t, cluster.Stop()) })

	files, err := filepath.Glob(filepath.Join(dir, "*.yaml"))
	crdMust(t, err)
	for _, file := range files {
		t.Run("fix/"+filepath.Base(file), func(t *testing.T) { crdFix(t, cluster.Client, crdBundle(t, file)) })
	}
	for _, verdict := range crdTable(t, filepath.Join(dir, "VERDICTS.tsv")) {
		t.Run("faults/"+verdict["file"], func(t *testing.T) { crdFaults(t, crdBundle(t, filepath.Join(dir, verdict["file"])), verdict) })
	}
	for _, pair := range crdTable(t, filepath.Join(dir, "PAIRS.tsv")) {
		t.Run("upgrade/"+pair["old"], func(t *testing.T) {
			crdUpgrade(t, cluster, crdBundle(t, filepath.Join(dir, pair["old"])), crdBundle(t, filepath.Join(dir, pair["new"])), pair)
		})
	}
}

func crdFix(t *testing.T, api client.Client, bundle []*unstructured.Unstructured) {
	for _, o := range bundle {
		fixed, err := crd.Fix(t.Context(), o)
		crdMust(t, err)
		again, err := crd.Fix(t.Context(), fixed.Object)
		crdMust(t, err)
		if len(again.Changes)+len(again.Unrepaired) > 0 || !cmp.Equal(fixed.Object, again.Object) {
			t.Errorf("%s: a second fix changes %q, and leaves %q", o.GetName(), again.Changes, again.Unrepaired)
		}
		crdMust(t, api.Create(t.Context(), fixed.Object, client.DryRunAll, client.FieldValidation("Strict")))
	}
}

func crdFaults(t *testing.T, bundle []*unstructured.Unstructured, verdict map[string]string) {
	found := sets.New[crd.Kind]()
	for _, o := range bundle {
		faults, err := crd.Faults(o)
		crdMust(t, err)
		for _, fault := range faults {
			found.Insert(fault.Kind)
		}
	}
	for kind, want := range map[crd.Kind]bool{
		crd.TooLargeForApply: strings.Contains(verdict["v1.34.3_client_side_dry_run"], "too long"),
		crd.NotStructural: !slices.Contains([]string{"0", "-"}, verdict["v1.17.5_structural_errors"]) ||
			strings.Contains(verdict["v1.34.3_server_side_dry_run"], "list-map-keys"),
		// The other bare objects in the table are noted there as harmless.
		crd.PrunesField: verdict["prunes"] == "yes" && strings.Contains(strings.ToLower(verdict["bare_object_paths(computed)"]), "metadata"),
	} {
		if found.Has(kind) != want {
			t.Errorf("%s is %t, want %t", kind, !want, want)
		}
	}
}

func crdUpgrade(t *testing.T, cluster *sandbox.Cluster, old, next []*unstructured.Unstructured, pair map[string]string) {
	apply := func(bundle []*unstructured.Unstructured, options crd.Options) (string, error) {
		// Like a new process, this client remembers no CRD of the same name.
		api, err := client.New(cluster.Config, client.Options{})
		crdMust(t, err)
		var progress strings.Builder
		err = crd.Apply(t.Context(), api, bundle, options, io.MultiWriter(&progress, t.Output()))
		return progress.String(), err
	}
	t.Cleanup(func() { crdRemove(t, cluster.Client, old) })
	_, err := apply(old, crd.Options{})
	crdMust(t, err)

	progress, err := apply(next, crd.Options{})
	if strings.Contains(pair["upgrade_verdict(server-side apply of new over old)"], "storedVersions") {
		if !strings.Contains(fmt.Sprint(err), "it drops "+pair["versions_dropped"]) {
			t.Fatalf("got %v, want a refusal to drop %s", err, pair["versions_dropped"])
		}
		t.Log(err)
		progress, err = apply(next, crd.Options{Migrate: true})
	}
	crdMust(t, err)
	if unserved := strings.Fields(pair["versions_unserved"])[0]; unserved != "-" && !strings.Contains(progress, unserved+" is no longer served") {
		t.Errorf("nothing says that %s is no longer served", unserved)
	}
	progress, err = apply(next, crd.Options{})
	crdMust(t, err)
	if strings.Count(progress, " unchanged\n") != len(next) {
		t.Error("a second apply changed something")
	}
}

// crdRemove makes way for another pair of the same name.
func crdRemove(t *testing.T, api client.Client, bundle []*unstructured.Unstructured) {
	for _, o := range bundle {
		o.SetAPIVersion(apiextensionsv1.SchemeGroupVersion.String())
		crdMust(t, sandbox.Await(context.WithoutCancel(t.Context()), func() (bool, error) {
			return apierrors.IsNotFound(api.Delete(context.WithoutCancel(t.Context()), o)), nil
		}))
	}
}

func crdBundle(t *testing.T, file string) (bundle []*unstructured.Unstructured) {
	set, err := manifest.Read([]string{file}, nil, manifest.Options{})
	crdMust(t, err)
	for _, o := range set.Objects() {
		if crd.Is(o.Unstructured) {
			bundle = append(bundle, o.Unstructured)
		}
	}
	if len(bundle) == 0 || len(set.Broken()) > 0 {
		t.Fatalf("%s gave %d CRDs and the errors %v", file, len(bundle), set.Broken())
	}
	return bundle
}

// crdTable gives the rows of a TSV file, by the names in its header.
func crdTable(t *testing.T, file string) (rows []map[string]string) {
	content, err := os.Open(file)
	crdMust(t, err)
	defer content.Close()
	reader := csv.NewReader(content)
	reader.Comma, reader.LazyQuotes = '\t', true
	records, err := reader.ReadAll()
	crdMust(t, err)
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, name := range records[0] {
			row[name] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func crdMust(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
