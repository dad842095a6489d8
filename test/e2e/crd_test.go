package e2e

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/snug-k8s/snug/internal/gitops/crd"
)

func TestCRDs(t *testing.T) {
	scenarios := map[string]func(crdSpace){
		"alertmanager":   crdAlertmanager,
		"data-loss":      crdDataLoss,
		"unlisted":       crdUnlisted,
		"quiet":          crdQuotesNoValue,
		"refusals":       crdRefusals,
		"migration":      crdMigration,
		"managed-fields": crdManagedFields,
		"stale-fields":   crdStaleFields,
		"frozen":         crdFrozen,
		"webhook":        crdWebhook,
		"unreadable":     crdUnreadable,
		// A migration of two objects makes five writes: the bridge, each object, the status and the CRD.
		"cut-in-rewrite":  crdInterrupted(3),
		"cut-before-trim": crdInterrupted(4),
		"cut-before-drop": crdInterrupted(5),
	}
	all := map[string]func(*space){}
	for name, scenario := range scenarios {
		all[name] = func(s *space) { scenario(crdSpace{s}) }
	}
	newWorld(t).scenarios(all)
}

func crdAlertmanager(s crdSpace) {
	installed, err := os.ReadFile("testdata/alertmanager-installed.yaml")
	must(s.t, err)
	s.create(string(installed))
	const alertmanager = "{apiVersion: monitoring.example.com/v1, kind: Alertmanager, metadata: {name: %s}, spec: {%s}}"
	const kept = "nodeSelector: {disk: ssd}, resources: {requests: {memory: 1Gi}}"
	const podMetadata = ", podMetadata: {labels: {team: a}}"
	old := s.create(fmt.Sprintf(alertmanager, "old", kept+podMetadata))
	s.awaitSpec(old, kept+", podMetadata: {}")

	output := s.snug(s.t, "crd", "fix", "-f", "testdata/alertmanager-broken.yaml")
	fixed := output[max(strings.Index(output, "apiVersion: "), 0):]
	s.succeeds(fixed, nil, "updated")
	before := s.live("alertmanagers.monitoring.example.com").ResourceVersion
	s.succeeds(fixed, nil, "unchanged")
	s.says(s.snug(s.t, "crd", "apply", "-f", "testdata/alertmanager-broken.yaml"), "unchanged")
	s.equal(before, s.live("alertmanagers.monitoring.example.com").ResourceVersion)

	s.awaitSpec(old, kept+", podMetadata: {}")
	for name, port := range map[string]string{"number": "80", "name": "web"} {
		spec := kept + podMetadata + ", sizeLimit: 1Gi, port: " + port
		s.awaitSpec(s.create(fmt.Sprintf(alertmanager, name, spec)), spec)
	}
	err = s.Client.Create(s.t.Context(), s.object(fmt.Sprintf(alertmanager, "wrong", "port: true")))
	must(s.t, expect(apierrors.IsInvalid(err), "port: true gave %v", err))
}

const (
	crdSize      = "size: {type: integer}"
	crdSizeColor = crdSize + ", color: {type: string}"
)

func crdDataLoss(s crdSpace) {
	s.create(s.widgets(crdVersion("v1", true, crdSizeColor+", unused: {type: string}")))
	// The one that matters is on the second page.
	for i := range 250 {
		s.create(s.widget("v1", fmt.Sprint("plain-", i), "size: 1"))
	}
	red := s.create(s.widget("v1", "red", "size: 0, color: red"))
	s.succeeds(s.widgets(crdVersion("v1", true, "size: {type: integer, minimum: 1}, color: {type: string}")), nil,
		"updated", "could not be created again", "spec.size", "data-loss/red")

	sibling := strings.NewReplacer("widget", "gadget", "Widget", "Gadget").Replace(s.widgets(crdVersion("v1", true, crdSize)))
	bundle := sibling + "\n---\n" + s.widgets(crdVersion("v1", true, crdSize))
	s.fails(bundle, nil, "no CRD was changed", "spec.color: data-loss/red", "--allow-data-loss")
	s.succeeds(bundle, []string{"--allow-data-loss", "--dry-run"}, "would be created", "would be updated", "spec.color: data-loss/red")
	s.awaitSpec(red, "size: 0, color: red")
	err := s.Client.Get(s.t.Context(), client.ObjectKeyFromObject(s.object(sibling)), s.object(sibling))
	must(s.t, expect(apierrors.IsNotFound(err), "the bundle's other CRD: %v", err))

	s.succeeds(bundle, []string{"--allow-data-loss"}, "created", "updated")
	s.awaitSpec(red, "size: 0")
}

// crdUnlisted stands a schema that keeps everything in for a v1beta1 CRD, which no server takes any more.
func crdUnlisted(s crdSpace) {
	s.create(s.widgets("{name: v1, served: true, storage: true, " + anySchema + "}"))
	const spec = "size: 1, color: red, parts: [{name: a, weight: 2}], byZone: {eu: {size: 1, spare: true}}"
	widget := s.object(s.widget("v1", "a", spec))
	widget.Object["data"] = "kept"
	eventually(s.t, func() error { return s.Client.Create(s.t.Context(), widget) })

	old := filepath.Join(s.t.TempDir(), "old.yaml")
	must(s.t, os.WriteFile(old, []byte(strings.Replace(s.widgets("{name: v1, served: true, storage: true}"), "k8s.io/v1", "k8s.io/v1beta1", 1)+`
  validation:
    openAPIV3Schema:
      properties:
        spec:
          properties:
            size: {type: integer}
            parts: {items: {properties: {name: {type: string}}}}
            byZone: {additionalProperties: {properties: {size: {type: integer}}}}`), 0o600))
	output := s.snug(s.t, "crd", "fix", "-f", old)
	fixed := s.object(output[max(strings.Index(output, "apiVersion: "), 0):])
	// As kubectl would, with none of the checks of snug crd apply.
	eventually(s.t, func() error {
		fixed.SetResourceVersion(s.live(s.widgetsName()).ResourceVersion)
		return s.Client.Update(s.t.Context(), fixed)
	})
	eventually(s.t, func() error {
		err := s.Client.Create(s.t.Context(), s.object(s.widget("v1", "b", "size: large")), client.DryRunAll)
		return expect(apierrors.IsInvalid(err), "the repaired schema is not in force: %v", err)
	})
	must(s.t, s.Client.Patch(s.t.Context(), widget, client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"labels": {"written": "again"}}}`))))
	s.equal(s.object(s.widget("v1", "a", spec)).Object["spec"], widget.Object["spec"])
	s.equal("kept", widget.Object["data"])
}

func crdQuotesNoValue(s crdSpace) {
	s.create(s.widgets(crdVersion("v1", true, "password: {type: string}")))
	s.create(s.widget("v1", "a", "password: swordfish"))
	output, err := s.applyBundle(s.widgets(crdVersion("v1", true, "password: {type: string, format: uuid}")), nil)
	s.says(output, "spec.password", "quiet/a")
	must(s.t, errors.Join(err, expect(!strings.Contains(output, "swordfish"), "a stored value is printed")))
}

func crdRefusals(s crdSpace) {
	// Too large for the annotation of client-side apply.
	large := s.widgets(crdVersion("v1", true, "size: {type: integer, description: "+strings.Repeat("x", 300_000)+"}"))
	s.succeeds(large, nil, "created")
	s.succeeds(large, nil, "unchanged")

	small := s.widgets(crdVersion("v1", true, crdSize))
	s.fails(strings.Replace(small, "Namespaced", "Cluster", 1), nil, "spec.scope", "immutable")
	s.fails(strings.ReplaceAll(small, "widgets", "others"), nil, "belongs to widgets.")
	s.fails(small+"\n---\n"+large, nil, "given twice")
	s.fails(s.widgets(crdVersion("v1", true,
		`names: {type: array, items: {type: string}, x-kubernetes-validations: [{rule: "self.all(a, self.all(b, a.contains(b)))"}]}`)), nil, "exceeds budget")
	s.equal(int64(1), s.live(s.widgetsName()).Generation)
}

func crdMigration(s crdSpace) {
	s.create(s.widgets(crdVersion("v1", true, crdSizeColor)))
	widget := s.create(s.widget("v1", "a", "size: 1, color: red"))
	// From here on, storage holds a color that no read shows.
	s.succeeds(s.widgets(crdVersion("v1", true, crdSize)), []string{"--allow-data-loss"})
	s.awaitSpec(widget, "size: 1")

	s.fails(s.widgets(crdVersion("v2", true, "replicas: {type: integer}")), []string{"--migrate"}, "spec.size: migration/a")
	next := s.widgets(crdVersion("v2", true, crdSizeColor))
	s.fails(next, nil, "drops v1", "--migrate")
	s.succeeds(next, []string{"--migrate", "--dry-run"}, "rewriting its objects as v2")
	s.equal([]string{"v1"}, s.live(s.widgetsName()).Status.StoredVersions)

	s.succeeds(next, []string{"--migrate"}, "after rewriting 1 object")
	s.equal([]string{"v2"}, s.live(s.widgetsName()).Status.StoredVersions)
	s.awaitSpec(s.object(s.widget("v2", "a", "")), "size: 1, color: red")
	s.succeeds(next, []string{"--migrate"}, "unchanged")
}

func crdManagedFields(s crdSpace) {
	s.create(s.widgets(crdVersion("v1", false, crdSizeColor), crdVersion("v2", true, crdSizeColor)))
	apply := func(version, spec string) error {
		return s.Client.Apply(s.t.Context(), client.ApplyConfigurationFromUnstructured(s.object(s.widget(version, "a", spec))), client.FieldOwner("flux"))
	}
	eventually(s.t, func() error { return apply("v1", "size: 1, color: red") })

	unserved := strings.Replace(crdVersion("v1", false, crdSizeColor), "served: true", "served: false", 1)
	s.succeeds(s.widgets(unserved, crdVersion("v2", true, crdSizeColor)), nil, "v1 is no longer served", "v1, by flux: managed-fields/a")
	next := s.widgets(crdVersion("v2", true, crdSizeColor))
	s.fails(next, nil, "managedFields", "v1, by flux: managed-fields/a", "--migrate")
	s.succeeds(next, []string{"--migrate"}, "after rewriting 1 object")

	// The color goes only if flux still owns it.
	must(s.t, apply("v2", "size: 2"))
	s.awaitSpec(s.object(s.widget("v2", "a", "")), "size: 2")
}

func crdStaleFields(s crdSpace) {
	live := s.create(s.widgets(crdVersion("v1", false, crdSize), crdVersion("v2", true, crdSize)))
	s.create(s.widget("v1", "a", "size: 1"))
	must(s.t, s.Client.Patch(s.t.Context(), live, client.RawPatch(types.JSONPatchType, []byte(`[{"op": "remove", "path": "/spec/versions/0"}]`))))
	apply := func() error {
		return s.Client.Apply(s.t.Context(), client.ApplyConfigurationFromUnstructured(s.object(s.widget("v2", "a", "size: 2"))),
			client.FieldOwner("flux"), client.ForceOwnership, client.DryRunAll)
	}
	// Seen up to 1.34; later servers need not fail.
	if s.minor <= 34 {
		eventually(s.t, func() error { return expect(apply() != nil, "server-side apply still works") })
	}
	s.succeeds(s.widgets(crdVersion("v2", true, crdSize)), []string{"--migrate"}, "after rewriting 1 object")
	must(s.t, apply())
}

func crdFrozen(s crdSpace) {
	s.create(s.widgets(crdVersion("v1", true, crdSize)))
	widget := s.create(s.widget("v1", "a", "size: 1"))
	s.apply(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: frozen}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [frozen.example.com], apiVersions: ["*"], resources: [widgets], operations: [UPDATE]}]}
  validations: [{expression: "false", message: widgets are frozen}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: frozen}
spec: {policyName: frozen, validationActions: [Deny]}`)
	eventually(s.t, func() error {
		return expect(strings.Contains(fmt.Sprint(s.Client.Update(s.t.Context(), widget, client.DryRunAll)), "are frozen"), "the policy is not in force")
	})
	s.fails(s.widgets(crdVersion("v2", true, crdSize)), []string{"--migrate"}, "no CRD was changed", "widgets are frozen: frozen/a")
	s.equal(int64(1), s.live(s.widgetsName()).Generation)
}

func crdWebhook(s crdSpace) {
	server := httptest.NewTLSServer(http.HandlerFunc(crdConvert))
	defer server.Close()
	versions := []string{crdVersion("v1", true, crdSize), crdVersion("v2", false, "replicas: {type: integer}")}
	conversion := fmt.Sprintf("\n  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: %q, caBundle: Cg==}}}", server.URL)
	s.succeeds(s.widgets(versions...)+conversion, nil, "created")
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	must(s.t, s.Client.Patch(s.t.Context(), s.object(s.widgets()), client.RawPatch(types.MergePatchType, fmt.Appendf(nil,
		`{"metadata": {"labels": {"injected": "yes"}}, "spec": {"conversion": {"webhook": {"clientConfig": {"caBundle": %q}}}}}`,
		base64.StdEncoding.EncodeToString(authority))), client.FieldOwner("injector")))
	s.create(s.widget("v1", "a", "size: 3"))

	s.succeeds(s.widgets(versions...)+conversion, nil, "unchanged")
	versions = []string{crdVersion("v1", false, crdSize), crdVersion("v2", true, "replicas: {type: integer}")}
	s.succeeds(s.widgets(versions...)+conversion, nil, "updated")
	s.equal(authority, s.live(s.widgetsName()).Spec.Conversion.Webhook.ClientConfig.CABundle)
	s.awaitSpec(s.object(s.widget("v2", "a", "")), "replicas: 3")

	s.fails(s.widgets(versions...), nil, "removes the conversion webhook", "--migrate")
	s.succeeds(s.widgets(versions[1]), []string{"--migrate"}, "after rewriting 1 object")
	live := s.live(s.widgetsName())
	s.equal(&apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.NoneConverter}, live.Spec.Conversion)
	s.equal("yes", live.Labels["injected"])
	s.awaitSpec(s.object(s.widget("v2", "a", "")), "replicas: 3")
}

func crdUnreadable(s crdSpace) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	s.create(s.widgets(crdVersion("v1", true, crdSizeColor)))
	s.create(s.widget("v1", "a", "size: 1, color: red"))
	// What is stored as v1 can now be read only through a webhook that doesn't work.
	withBrokenWebhook := func(properties string) string {
		return s.widgets(strings.Replace(crdVersion("v1", false, properties), "served: true", "served: false", 1), crdVersion("v2", true, properties)) +
			fmt.Sprintf("\n  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: %q}}}", server.URL)
	}
	broken := s.object(withBrokenWebhook(crdSizeColor))
	eventually(s.t, func() error {
		broken.SetResourceVersion(s.live(s.widgetsName()).ResourceVersion)
		return s.Client.Update(s.t.Context(), broken)
	})

	s.fails(withBrokenWebhook(crdSize), nil, "can't tell what would be lost", "--allow-data-loss")
	s.succeeds(withBrokenWebhook(crdSize), []string{"--allow-data-loss"}, "updated", "the stored objects were not checked")
}

// crdConvert is a conversion webhook for which v1's size is v2's replicas.
func crdConvert(w http.ResponseWriter, r *http.Request) {
	var review apiextensionsv1.ConversionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	rename := strings.NewReplacer(`"size":`, `"replicas":`)
	if strings.HasSuffix(review.Request.DesiredAPIVersion, "/v1") {
		rename = strings.NewReplacer(`"replicas":`, `"size":`)
	}
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, raw := range review.Request.Objects {
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON([]byte(rename.Replace(string(raw.Raw)))); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		object.SetAPIVersion(review.Request.DesiredAPIVersion)
		review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, runtime.RawExtension{Object: object})
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review) // the API server reports a broken answer
}

// crdInterrupted cuts a migration off at one of its writes, and runs it again.
func crdInterrupted(at int) func(crdSpace) {
	return func(s crdSpace) {
		s.create(s.widgets(crdVersion("v1", true, crdSize)))
		s.create(s.widget("v1", "a", "size: 1"))
		s.create(s.widget("v1", "b", "size: 2"))
		next := s.widgets(crdVersion("v2", true, crdSize))

		writes := 0
		unlessCut := func(dryRun bool, write func() error) error {
			if !dryRun && writes+1 == at {
				return errors.New("cut off")
			}
			err := write()
			if !dryRun && err == nil {
				writes++
			}
			return err
		}
		api, err := client.NewWithWatch(s.Config, client.Options{})
		must(s.t, err)
		err = crd.Apply(s.t.Context(), interceptor.NewClient(api, interceptor.Funcs{
			Update: func(ctx context.Context, api client.WithWatch, o client.Object, options ...client.UpdateOption) error {
				return unlessCut(len((&client.UpdateOptions{}).ApplyOptions(options).DryRun) > 0, func() error { return api.Update(ctx, o, options...) })
			},
			Patch: func(ctx context.Context, api client.WithWatch, o client.Object, patch client.Patch, options ...client.PatchOption) error {
				return unlessCut(len((&client.PatchOptions{}).ApplyOptions(options).DryRun) > 0, func() error { return api.Patch(ctx, o, patch, options...) })
			},
			SubResourceUpdate: func(ctx context.Context, api client.Client, name string, o client.Object, options ...client.SubResourceUpdateOption) error {
				dryRun := len((&client.SubResourceUpdateOptions{}).ApplyOptions(options).DryRun) > 0
				return unlessCut(dryRun, func() error { return api.SubResource(name).Update(ctx, o, options...) })
			},
		}), []*unstructured.Unstructured{s.object(next)}, crd.Options{Migrate: true}, io.Discard)
		s.says(fmt.Sprint(err), "cut off")

		s.succeeds(next, []string{"--migrate"}, "updated")
		s.succeeds(next, nil, "unchanged")
		s.awaitSpec(s.object(s.widget("v2", "a", "")), "size: 1")
		s.awaitSpec(s.object(s.widget("v2", "b", "")), "size: 2")
	}
}
