package drift

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/snug-k8s/snug/internal/model/redact"
)

// A holder is a field on the way to a change, with the object that has it in the cluster and in the file.
type holder struct {
	live, next fields
	field      string
}

// hide takes the credentials out of what was found for an object.
func (r *Result) hide(o *unstructured.Unstructured, mask *redact.Mask) {
	for i := range r.Changes {
		c := &r.Changes[i]
		// That goes for a Secret's annotations too, where tools keep copies of the data.
		whole := isSecret(o) && c.Path != "type" && c.Path != "immutable" && !strings.HasPrefix(c.Path, "metadata.labels") ||
			strings.HasPrefix(c.Path, "binaryData")
		if c.Type != Pruned {
			c.hide(whole, mask.Fresh())
		}
	}
	for i, note := range r.Notes {
		r.Notes[i] = mask.Fresh().Addresses(note)
	}
}

func (c *Change) hide(whole bool, mask *redact.Mask) {
	secret := false
	for _, h := range c.holders {
		secret = mask.Holds(h.live, h.field, secret) || mask.Holds(h.next, h.field, secret)
	}
	sides := []*any{&c.Cluster, &c.File}
	for _, side := range sides {
		public := mask.Value(*side, secret)
		// An item of a set goes by its value.
		if list, isItem := strings.CutSuffix(c.Path, "["+compact(*side)+"]"); isItem {
			c.Path = list + "[" + compact(public) + "]"
		}
		*side = public
	}
	c.Path = mask.Addresses(c.Path)
	isWord := func(side *any) bool { _, is := (*side).(string); return is }
	if whole || secret && mask.Hid() && slices.ContainsFunc(sides, isWord) {
		c.Cluster, c.File, c.Hidden = nil, nil, true
	}
}

// holdsCredentials reports whether a server that quotes the object might give one away.
func (f forecast) holdsCredentials(mask *redact.Mask) bool {
	mask = mask.Fresh()
	for _, o := range []*unstructured.Unstructured{f.live, f.next} {
		mask.Value(o.Object, false)
	}
	return isSecret(f.live) || mask.Hid()
}
