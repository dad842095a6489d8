package drift

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/snug-k8s/snug/internal/gitops/convert"
)

// A claim is a tree of fields, in the notation of managedFields.
type claim map[string]claim

// owners tells, at one place in a live object, which fields the manifest answers for and which it doesn't.
type owners struct{ ours, theirs claim }

func (o owners) at(key string) owners { return owners{o.ours[key], o.theirs[key]} }

// ownersOf gives the manifest the fields of the last apply, and those that someone added by hand.
func ownersOf(live *unstructured.Unstructured, written fields, root node) owners {
	o := owners{claim{}, claim{}}
	entries := live.GetManagedFields()
	applier := applierOf(entries, claimOf(written, root))
	serverSide := false
	for _, entry := range entries {
		claimed := claimIn(entry)
		applied := entry.Operation == metav1.ManagedFieldsOperationApply
		switch {
		case entry.Subresource != "", entry.Manager != applier && !editsByHand(entry.Manager):
			o.theirs.add(claimed)
			continue
		case !applied && !deploys(entry.Manager):
			// A label or annotation that came by an update is somebody's bookkeeping.
			claimed.dropMetadata()
		}
		serverSide = serverSide || applied
		o.ours.add(claimed)
	}
	// After a move to server-side apply, the annotation is stale.
	last := &unstructured.Unstructured{}
	if !serverSide && last.UnmarshalJSON([]byte(live.GetAnnotations()[corev1.LastAppliedConfigAnnotation])) == nil {
		if last, _, err := convert.ToCurrent(last); err == nil {
			o.ours.add(claimOf(content(last).Object, root).asStored())
		}
	}
	return o
}

// applierOf picks the manager that owns most of the manifest's fields. It is empty if none could have applied it.
func applierOf(entries []metav1.ManagedFieldsEntry, written claim) (applier string) {
	best := 0
	for _, entry := range entries {
		score := 2 * written.shared(claimIn(entry))
		if deploys(entry.Manager) {
			score++
		}
		if score > best && entry.Subresource == "" && !editsByHand(entry.Manager) {
			applier, best = entry.Manager, score
		}
	}
	return applier
}

func deploys(manager string) bool {
	return slices.Contains([]string{
		"kubectl", "kubectl-client-side-apply", "kubectl-create", "kubectl-replace",
		"helm", "helm-controller", "kustomize-controller", "argocd-controller",
	}, manager)
}

func editsByHand(manager string) bool {
	return slices.Contains([]string{"kubectl-edit", "kubectl-patch", "kubectl-set"}, manager)
}

func claimIn(entry metav1.ManagedFieldsEntry) (c claim) {
	_ = json.Unmarshal([]byte(compact(entry.FieldsV1)), &c) // an entry that can't be read claims nothing
	return c.asStored()
}

// asStored claims the data that a Secret's stringData becomes.
func (c claim) asStored() claim {
	if keys := c["f:stringData"]; keys != nil {
		c.add(claim{"f:data": keys})
	}
	return c
}

// claimOf is what applying a value would claim.
func claimOf(value any, n node) claim {
	c := claim{}
	switch value := value.(type) {
	case fields:
		for name, field := range value {
			c["f:"+name] = claimOf(field, fieldOf(n, name))
		}
	case []any:
		for _, item := range value {
			if isKeyed(n) {
				claimed := claimOf(item, itemOf(n))
				claimed["."] = claim{}
				c[keyOf(item, n)] = claimed
			}
		}
	}
	return c
}

// whole is true where the value itself is claimed, and not just something in it.
func (c claim) whole() bool { return c != nil && (len(c) == 0 || c["."] != nil) }

func (c claim) add(other claim) {
	for key, below := range other {
		if c[key] == nil {
			c[key] = claim{}
		}
		c[key].add(below)
	}
}

// shared counts the leaves of c that the other claims too.
func (c claim) shared(other claim) (leaves int) {
	for key, below := range c {
		switch {
		case other[key] == nil:
		case len(below) > 0:
			leaves += below.shared(other[key])
		case len(other[key]) == 0:
			leaves++
		}
	}
	return leaves
}

func (c claim) dropMetadata() {
	delete(c, "f:metadata")
	for key, below := range c {
		if len(below) == 0 || !strings.HasPrefix(key, "f:") {
			continue
		}
		below.dropMetadata()
		if len(below) == 0 {
			delete(c, key)
		}
	}
}
