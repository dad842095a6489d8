// Package pause is the switch with which a person stops snug. It lives in a ConfigMap of the state
// namespace, out of reach of GitOps tools and of snug's own writes.
package pause

import (
	"slices"
	"strings"

	"github.com/snug-k8s/snug/internal/model/workload"
)

// ConfigMap is the name of the ConfigMap, whose data are Switches.
const ConfigMap = "snug-pause"

// All is the key for every workload.
const All = "all"

// The values of a switch. Any other value pauses too: in doubt, hold.
const (
	Paused   = "paused"
	Reverted = "reverted"
	// Frozen is a pause in which new pods still get the size that the running ones have.
	Frozen = "frozen"
)

// Switches maps All, a NamespaceKey, and the Key of any owner, to a setting.
type Switches map[string]string

// NamespaceKey is the key for every workload in a namespace. No object's name has an underscore.
func NamespaceKey(namespace string) string { return "namespace_" + namespace }

// Key is the key for everything that an object owns.
func Key(ref workload.Ref) string {
	return ref.UniqueName(ref.Namespace+"."+ref.Kind+"."+ref.Name, 253)
}

// AnyIn is true if something in a namespace has a switch of its own.
func (s Switches) AnyIn(namespace string) bool {
	for key := range s {
		if strings.HasPrefix(key, namespace+".") {
			return true
		}
	}
	return false
}

// For returns the setting that applies to a workload, or "", and what snug resume would need to lift it.
// A revert comes first. Otherwise the switch nearest to the workload decides.
func (s Switches) For(owners []workload.Link) (setting, resume string) {
	if len(s) == 0 {
		return "", ""
	}
	consider := func(key, argument string) {
		switch value, set := s[key]; {
		case value == Reverted, value == Frozen && setting != Reverted:
			setting, resume = value, argument
		case set && setting != Reverted:
			setting, resume = Paused, argument
		}
	}
	consider(All, "--all")
	consider(NamespaceKey(owners[0].Namespace), "namespace/"+owners[0].Namespace)
	for _, owner := range slices.Backward(owners) {
		consider(Key(owner.Ref), owner.String()+" -n "+owner.Namespace)
	}
	return setting, resume
}
