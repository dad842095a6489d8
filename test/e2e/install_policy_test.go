package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/install"
	"github.com/snug-k8s/snug/test/sandbox"
)

// TestPoliciesArriveUnderARunningOperator starts as an upgrade by Helm leaves a cluster: without their CRDs.
func TestPoliciesArriveUnderARunningOperator(t *testing.T) {
	w := newWorld(t)
	w.needs(t, 33)
	s := w.space(t, "shop")
	definitions, err := install.CRDs()
	must(t, err)
	for _, crd := range slices.DeleteFunc(definitions, func(crd *unstructured.Unstructured) bool { return !strings.Contains(crd.GetName(), "policies") }) {
		must(t, w.Client.Delete(t.Context(), crd))
		eventually(t, func() error {
			return expect(apierrors.IsNotFound(w.Client.Get(t.Context(), client.ObjectKeyFromObject(crd), crd)), "%s is still there", crd.GetName())
		})
	}
	var role rbacv1.ClusterRole
	must(t, w.Client.Get(t.Context(), client.ObjectKey{Name: "snug-read"}, &role))
	for i := range role.Rules {
		role.Rules[i].Resources = slices.DeleteFunc(role.Rules[i].Resources, func(resource string) bool { return strings.HasSuffix(resource, "policies") })
	}
	must(t, w.Client.Update(t.Context(), &role))

	w.run()
	s.web(1)
	s.sizeWeb("mode: InPlace")
	s.awaitPods("web", 1, sizedFor(200, 200))

	// Guardrails may now exist that the old roles don't let snug read.
	w.snug(t, "install", "--crds-only")
	s.mentions(s.awaitCondition("web", "Applied", "InvalidPolicy"), "update its roles")
	s.clusterPolicy(floors)
	_, err = w.OperatorKubeconfig(t.Context())
	must(t, err)
	s.awaitPods("web", 1, requests(300, 384))

	in := installation{&space{w, t, sandbox.StateNamespace}, s}
	in.onlyAnAdminWritesASizingPolicy()
	in.theChartsPolicyIsNeverDroppedUnasked()
}

func (in installation) onlyAnAdminWritesASizingPolicy() {
	// The sandbox runs no aggregation, so this binds what the built-in roles would take in. An admin has all three.
	for account, roles := range map[string][]string{"editor": {"view", "edit"}, "admin": {"view", "edit", "admin"}} {
		for _, role := range roles {
			in.shop.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %s-%s},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: snug-aggregate-to-%[2]s}, subjects: [{kind: ServiceAccount, name: %[1]s, namespace: %[3]s}]}`, account, role, in.name)
		}
	}
	eventually(in.t, func() error {
		return expect(in.may("admin", "create sizingpolicies.snug.dev shop") && in.may("editor", "list sizingpolicies.snug.dev shop"), "a right is missing")
	})
	for account, requests := range map[string][]string{
		"editor": {"create sizingpolicies.snug.dev shop"},
		"admin":  {"create sizingpolicies.snug.dev other", "update sizingpolicies.snug.dev/status shop", "update clustersizingpolicies.snug.dev", "update namespaces shop shop"},
		"snug":   {"update sizingpolicies.snug.dev shop", "delete clustersizingpolicies.snug.dev"},
	} {
		for _, request := range requests {
			must(in.t, expect(!in.may(account, request), "%s may %s", account, request))
		}
	}
}

func (in installation) theChartsPolicyIsNeverDroppedUnasked() {
	installWith := func(values string) string {
		file := filepath.Join(in.t.TempDir(), "values.yaml")
		must(in.t, os.WriteFile(file, []byte(values), 0o600))
		output, _ := in.try(in.t, "install", "--image=snug", "--values", file)
		return output
	}
	var policy snugv1.ClusterSizingPolicy
	get := func() error { return in.Client.Get(in.t.Context(), client.ObjectKey{Name: "snug-default"}, &policy) }
	const values = "policy: {vertical: {mode: Initial}, guardrails: {windows: [{from: '22:00', to: '02:00'}]}}"
	in.says(installWith(values), "ClusterSizingPolicy snug-default created")
	in.says(installWith("replicas: 2"), "It has the ClusterSizingPolicy snug-default")
	in.says(installWith("policy: {guardrails: {timeZone: Berlin}}"), "time zone database")
	must(in.t, errors.Join(get(), expect(policy.Spec.Vertical.Mode == snugv1.ModeInitial, "the policy is %+v", policy.Spec)))
	in.says(installWith("policy: {}"), "ClusterSizingPolicy snug-default removed")

	installWith(values)
	in.says(in.snug(in.t, "uninstall"), "ClusterSizingPolicy snug-default removed")
	must(in.t, in.Client.Get(in.t.Context(), client.ObjectKey{Name: in.shop.name}, &policy))
	in.says(in.snug(in.t, "uninstall", "--delete-crds"), fmt.Sprintf("clustersizingpolicies.%s removed", snugv1.Group))
}
