package policy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/snug-k8s/snug/internal/model/workload"
)

// GoldilocksPrefix starts Goldilocks' labels and annotations.
const GoldilocksPrefix = "goldilocks.fairwinds.com/"

// GeneratedLabels mark the VPAs that Goldilocks makes, and that snug makes in its stead.
func GeneratedLabels() map[string]string {
	return map[string]string{"creator": "Fairwinds", "source": "goldilocks"}
}

// IsGenerated reports whether a VPA carries the GeneratedLabels.
func IsGenerated(vpa metav1.Object) bool {
	labels := vpa.GetLabels()
	return labels["creator"] == "Fairwinds" && labels["source"] == "goldilocks"
}

// Goldilocks holds the flags of Goldilocks' controller.
type Goldilocks struct {
	OnByDefault                          bool
	IncludeNamespaces, ExcludeNamespaces []string
	IgnoreKinds                          []string
}

// Enabled reports whether a workload, given with its owners, should have a generated VPA.
func (g *Goldilocks) Enabled(namespace metav1.Object, owners []workload.Link) bool {
	for _, owner := range owners {
		if slices.ContainsFunc(g.IgnoreKinds, func(kind string) bool { return strings.EqualFold(kind, owner.Kind) }) {
			return false
		}
	}
	if value, set := setting("enabled", namespace, owners); set {
		enabled, _ := strconv.ParseBool(strings.ToLower(value)) // anything else is off
		return enabled
	}
	name := namespace.GetName()
	return slices.Contains(g.IncludeNamespaces, name) || g.OnByDefault && !slices.Contains(g.ExcludeNamespaces, name)
}

// GeneratedSpec is the VPA that a workload's labels and annotations ask for. With a setting that
// can't be read, it only recommends, and the error names the setting.
func GeneratedSpec(namespace metav1.Object, owners []workload.Link) (vpav1.VerticalPodAutoscalerSpec, error) {
	target := owners[0]
	update := &vpav1.PodUpdatePolicy{UpdateMode: new(vpav1.UpdateModeOff)}
	spec := vpav1.VerticalPodAutoscalerSpec{
		TargetRef:    &autoscalingv1.CrossVersionObjectReference{APIVersion: target.APIVersion, Kind: target.Kind, Name: target.Name},
		UpdatePolicy: update,
	}
	if text, set := setting("vpa-resource-policy", namespace, owners); set {
		var resources vpav1.PodResourcePolicy
		if err := json.Unmarshal([]byte(text), &resources); err != nil {
			return spec, fmt.Errorf("%svpa-resource-policy is not a resource policy in JSON (%w), so the VPA is Off", GoldilocksPrefix, err)
		}
		spec.ResourcePolicy = &resources
	}
	for _, name := range ExcludedContainers(owners) {
		spec.ResourcePolicy = cmp.Or(spec.ResourcePolicy, &vpav1.PodResourcePolicy{})
		off := vpav1.ContainerResourcePolicy{ContainerName: name, Mode: new(vpav1.ContainerScalingModeOff)}
		named := func(c vpav1.ContainerResourcePolicy) bool { return c.ContainerName == name }
		spec.ResourcePolicy.ContainerPolicies = append(slices.DeleteFunc(spec.ResourcePolicy.ContainerPolicies, named), off)
	}
	if text, set := setting("vpa-min-replicas", namespace, owners); set {
		if replicas, err := strconv.ParseInt(text, 10, 32); err == nil && replicas > 0 {
			update.MinReplicas = new(int32(replicas))
		}
	}
	if text, set := setting("vpa-update-mode", namespace, owners); set {
		modes := []vpav1.UpdateMode{"Off", "Initial", "Recreate", "Auto", "InPlaceOrRecreate", "InPlace"}
		i := slices.IndexFunc(modes, func(mode vpav1.UpdateMode) bool { return strings.EqualFold(string(mode), text) })
		if i < 0 {
			return spec, fmt.Errorf("%svpa-update-mode %.40q is none of %v, so the VPA is Off", GoldilocksPrefix, text, modes)
		}
		update.UpdateMode = &modes[i]
	}
	return spec, nil
}

// ExcludedContainers are those that a workload, given with its owners, keeps from Goldilocks.
func ExcludedContainers(owners []workload.Link) []string {
	text, _ := setting("exclude-containers", nil, owners)
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// setting looks at the workload, then its owners, then the namespace. An annotation beats a label.
func setting(name string, namespace metav1.Object, owners []workload.Link) (string, bool) {
	key := GoldilocksPrefix + name
	for i := range len(owners) + 1 {
		object := namespace
		if i < len(owners) {
			object = owners[i].Object
		}
		if object == nil {
			continue
		}
		// On a namespace, Goldilocks takes enabled from the label alone.
		if value, set := object.GetAnnotations()[key]; set && (name != "enabled" || i < len(owners)) {
			return strings.TrimSpace(value), true
		}
		if value, set := object.GetLabels()[key]; set {
			return value, true
		}
	}
	return "", false
}

// GeneratedName is Goldilocks' name for a workload's VPA, with a stable suffix where that is taken or too long.
func GeneratedName(ref workload.Ref, taken func(name string) bool) string {
	const longest = 253
	name := "goldilocks-" + ref.Name
	if len(name) > longest || taken(name) {
		return ref.UniqueName(name, longest)
	}
	return name
}
