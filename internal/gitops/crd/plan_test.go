package crd

import (
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	corev1 "k8s.io/api/core/v1"
)

func withVersions(versions ...string) *definition {
	return must(Parse(widgets("v1", "versions: ["+strings.Join(versions, ", ")+"]")))
}

func behindWebhook(d *definition) *definition {
	d.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter, Webhook: &apiextensionsv1.WebhookConversion{ClientConfig: &apiextensionsv1.WebhookClientConfig{}},
	}
	return d
}

func TestAVersionThatChangesBehindAWebhookIsReadToo(t *testing.T) {
	with := func(fields string) *definition {
		return behindWebhook(withVersions(versionWith("v1", true, "a: {type: string}"), versionWith("v2", false, fields)))
	}
	if got := (upgrade{with("b: {type: string}"), with("c: {type: string}")}).views(); !slices.Equal(got, []string{"v1", "v2"}) {
		t.Errorf("reads %v", got)
	}
}

func TestDecide(t *testing.T) {
	const a, ab = "a: {type: string}", "a: {type: string}, b: {type: string}"
	// No server since 1.22 creates this, but an upgraded cluster may hold one.
	neverPruned := withVersions(versionWith("v1", true, a))
	neverPruned.Spec.PreserveUnknownFields = true
	for name, c := range map[string]struct {
		upgrade
		options  Options
		refusal  string
		migrates bool
	}{
		"pruning turns on": {upgrade: upgrade{neverPruned, withVersions(versionWith("v1", true, a))}, refusal: "spec.b: w"},
		"a served version loses a field": {upgrade: upgrade{
			withVersions(versionWith("v1", true, ab), versionWith("v2", false, ab)),
			withVersions(versionWith("v1", true, ab), versionWith("v2", false, a)),
		}, refusal: "spec.b: w"},
		"a served version never had it": {upgrade: upgrade{
			withVersions(versionWith("v1", true, ab), versionWith("v2", false, a)),
			withVersions(versionWith("v1", true, ab), versionWith("v2", false, a+", c: {type: string}")),
		}},
		"only the webhook gave a served version its fields": {upgrade: upgrade{
			behindWebhook(withVersions(versionWith("v1", true, ab), versionWith("v2", false, a))),
			withVersions(versionWith("v1", true, ab), versionWith("v2", false, a)),
		}, refusal: "spec.b: w"},
		"storage moves to a version without it": {upgrade: upgrade{
			withVersions(versionWith("v1", true, ab), versionWith("v2", false, a)),
			withVersions(versionWith("v1", false, ab), versionWith("v2", true, a)),
		}, refusal: "spec.b: w"},
		"loss does not allow a migration": {
			upgrade: upgrade{withVersions(versionWith("v1", true, ab)), withVersions(versionWith("v2", true, a))},
			options: Options{AllowDataLoss: true}, refusal: "--migrate",
		},
		"managedFields are stale already": {
			upgrade: upgrade{withVersions(versionWith("v1", true, ab)), withVersions(versionWith("v1", true, ab))},
			options: Options{Migrate: true}, migrates: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			p, found := plan{upgrade: c.upgrade}, newImpact()
			found.add(t.Context(), c.upgrade, must(p.sieves("v1")), object(`{apiVersion: example.com/v1, kind: Widget, spec: {a: x, b: x},
				metadata: {name: w, managedFields: [{manager: old, apiVersion: example.com/v1alpha1}]}}`))
			err := p.decide(found, c.options)
			if (err != nil) != (c.refusal != "") || err != nil && !strings.Contains(err.Error(), c.refusal) || p.migrates != c.migrates {
				t.Errorf("got %v and migrates %t, want %q and %t", err, p.migrates, c.refusal, c.migrates)
			}
		})
	}
}

func TestBridgeFromAnAncientCRDIsValid(t *testing.T) {
	live := must(Parse(widgets("v1beta1", "version: v1alpha1, validation: {openAPIV3Schema: {properties: {spec: {}}}}")))
	bridge := upgrade{live, withVersions(versionWith("v1", true, "a: {type: string, default: x}"))}.bridge()
	if reasons := must(refusals(t.Context(), must(toUnstructured(bridge)))); len(reasons) > 0 || VersionOf(bridge, "v1alpha1") == nil {
		t.Errorf("the bridge %v is refused for %q", bridge.Spec.Versions, reasons)
	}
}

func TestMergeAnnotations(t *testing.T) {
	live, wanted := withVersions(versionWith("v1", true, "a: {type: string}")), withVersions(versionWith("v1", true, "b: {type: string}"))
	const review = "https://example.com/review"
	live.Annotations = map[string]string{apiextensionsv1.KubeAPIApprovedAnnotation: review, corev1.LastAppliedConfigAnnotation: "{}", "theirs": "1", "ours": "1"}
	wanted.Annotations = map[string]string{apiextensionsv1.KubeAPIApprovedAnnotation: unapproved, "ours": "2"}
	if got := merge(live, wanted).Annotations; !same(got, map[string]string{apiextensionsv1.KubeAPIApprovedAnnotation: review, "theirs": "1", "ours": "2"}) {
		t.Errorf("got %v", got)
	}
}
