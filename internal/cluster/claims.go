package cluster

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/policy"
	"github.com/snug-k8s/snug/internal/status"
	"github.com/snug-k8s/snug/internal/workload"
)

// Claim is a policy.Claim with the object that it was read from: an Autoscaler or a VPA.
type Claim struct {
	policy.Claim
	client.Object
	// Recommended is the recommendation in a VPA's status.
	Recommended status.Recommended
}

// VPA returns the claim's object if it is a VerticalPodAutoscaler, or else nil. Its recommendation is in Recommended.
func (c *Claim) VPA() *vpav1.VerticalPodAutoscaler {
	vpa, _ := c.Object.(*vpav1.VerticalPodAutoscaler)
	return vpa
}

// Autoscaler returns the claim's object if it is an Autoscaler, or else nil.
func (c *Claim) Autoscaler() *snugv1.Autoscaler {
	autoscaler, _ := c.Object.(*snugv1.Autoscaler)
	return autoscaler
}

func autoscalerOf(object *unstructured.Unstructured) metav1.Object {
	return claimOf(object, &snugv1.Autoscaler{}, policy.OfAutoscaler)
}

func vpaOf(object *unstructured.Unstructured) metav1.Object {
	vpa := &vpav1.VerticalPodAutoscaler{}
	claim := claimOf(object, vpa, policy.OfVPA)
	claim.Recommended, vpa.Status.Recommendation = status.RecommendedOf(vpa.Status.Recommendation), nil
	return claim
}

func claimOf[T client.Object](from *unstructured.Unstructured, object T, read func(T) policy.Claim) *Claim {
	unstructured.RemoveNestedField(from.Object, "metadata", "managedFields")
	// Metadata converts first, so it is whole even if the spec is not.
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(from.Object, object)
	claim := &Claim{Claim: read(object), Object: object}
	if err != nil {
		claim.Invalid, claim.Policy = fmt.Sprintf("a value can't be read: %v", err), policy.Default()
	}
	return claim
}

func targetKey(ref workload.Ref) string {
	return ref.Namespace + "/" + ref.Group + "/" + ref.Kind + "/" + ref.Name
}

func (v *View) wakeOnSpecChange() cache.ResourceEventHandler {
	return handle(func(before, after *Claim) {
		if before == nil || after == nil || before.GetGeneration() != after.GetGeneration() {
			v.changed(cmp.Or(after, before).GetNamespace())
		}
	})
}

func (v *View) claimStores() []cache.Indexer {
	if vpas := v.vpas.Load(); vpas != nil {
		return []cache.Indexer{v.autoscalers, *vpas}
	}
	return []cache.Indexer{v.autoscalers}
}

// Claims lists the Autoscalers and VPAs of a namespace, or of all if it is empty.
func (v *View) Claims(namespace string) (claims []*Claim) {
	for _, store := range v.claimStores() {
		claims = append(claims, inNamespace[*Claim](store, namespace)...)
	}
	return claims
}

// Targeted is true if an Autoscaler or a VPA names this very object.
func (v *View) Targeted(ref workload.Ref) bool {
	return len(v.ClaimsOn(workload.Chain{Links: []workload.Link{{Ref: ref}}})) > 0
}

// ClaimsOn lists the claims that name a link of the chain, the winner first.
func (v *View) ClaimsOn(chain workload.Chain) []*Claim { return v.addClaims(nil, chain) }

func (v *View) addClaims(claims []*Claim, chain workload.Chain) []*Claim {
	for _, link := range chain.Links {
		for _, store := range v.claimStores() {
			for _, claim := range byIndex[*Claim](store, targetIndex, targetKey(link.Ref)) {
				if !slices.ContainsFunc(claims, func(c *Claim) bool { return c.GetUID() == claim.GetUID() }) {
					claims = append(claims, claim)
				}
			}
		}
	}
	slices.SortFunc(claims, func(a, b *Claim) int { return a.Compare(&b.Claim) })
	return claims
}
