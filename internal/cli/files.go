package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/snug-k8s/snug/internal/gitops/manifest"
)

func filesFlag(cmd *cobra.Command, target *[]string) {
	cmd.Flags().StringArrayVarP(target, "filename", "f", nil, "manifests: a file, a folder, or - for stdin; repeatable")
}

// readManifests leaves the set's broken files to the caller. It refuses paths that hold nothing, so that
// a mistaken one doesn't pass for a clean result.
func (e *env) readManifests(paths []string) (*manifest.Set, error) {
	set, err := manifest.Read(paths, e.In, manifest.Options{Namespace: *e.connection.Namespace})
	if err != nil {
		return nil, err
	}
	for _, note := range set.Notes() {
		fmt.Fprintln(e.ErrOut, note)
	}
	if len(set.Objects())+len(set.Broken()) == 0 {
		return nil, fmt.Errorf("no Kubernetes objects in %s; give -f manifests, and render charts and kustomizations first", strings.Join(paths, ", "))
	}
	return set, nil
}
