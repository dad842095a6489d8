package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/snug-k8s/snug/internal/kube"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/test/sandbox"
)

// grant gives an account of the space a rule in a namespace, or in all if that is empty.
func (s *space) grant(namespace, account, rule string) {
	s.t.Helper()
	binding := "kind: ClusterRoleBinding, metadata: {name: " + s.name + "}"
	if namespace != "" {
		binding = "kind: RoleBinding, metadata: {name: " + s.name + ", namespace: " + namespace + "}"
	}
	s.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %[1]s}, rules: [%[2]s]}
---
{apiVersion: rbac.authorization.k8s.io/v1, %[3]s, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s},
 subjects: [{kind: ServiceAccount, namespace: %[1]s, name: %[4]s}]}`, s.name, rule, binding, account)
}

func (s *space) barePod(name, spec string) {
	s.t.Helper()
	s.apply("{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {%s}}", name, spec)
}

func (s *space) lease(name, holder string) {
	s.t.Helper()
	s.apply("{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: %s}, spec: {holderIdentity: %q, renewTime: %q}}",
		name, holder, time.Now().Add(time.Hour).UTC().Format(metav1.RFC3339Micro))
}

const mayEvict = `{apiGroups: [""], resources: [pods/eviction], verbs: [create]}`

func TestOneTenantAgainstAnother(t *testing.T) {
	w := newWorld(t)
	must(t, w.Apply(t.Context(), "", collectorCRD()))
	// The tenant makes every sign that it can, and has the rights that it could give itself.
	tenant := w.space(t, "tenant")
	tenant.grant(tenant.name, "default", `{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}`)
	tenant.barePod("updater", "containers: [{name: app, image: vpa-updater, args: [--vpa-object-namespace=shop]}]")
	tenant.barePod("goldilocks", "containers: [{name: app, image: goldilocks, args: [controller]}]")
	tenant.barePod("nodes", "containers: [{name: app, image: cluster-autoscaler}]")
	tenant.lease("vpa-updater", "updater")
	tenant.lease("vpa-admission-controller", "no such, pod=")
	tenant.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: cluster-autoscaler-status}}")
	tenant.apply(`{apiVersion: v1, kind: Pod, spec: {%s}, metadata: {name: stray,
		ownerReferences: [{apiVersion: opentelemetry.io/v999, kind: OpenTelemetryCollector, name: x, uid: x, controller: true}]}}`, app(""))
	tenant.vpa("own", "")

	t.Run("real installs", func(t *testing.T) { realInstallsAreNoticed(w, t) })
	w.run()
	tenant.awaitVPA("own", "Applied", corev1.ConditionFalse, "tenant/")
	w.scenarios(map[string]func(*space){
		"shop": func(s *space) {
			s.web(1)
			s.vpa("web", `updatePolicy: {updateMode: "Off"}`)
			vpa := s.awaitVPA("web", "RecommendationProvided", corev1.ConditionTrue, "")
			must(s.t, expect(!strings.Contains(fmt.Sprint(vpa.Status), "tenant"), "the status is %v", vpa.Status))
		},
		"labelled": func(s *space) {
			s.deployment("web", 0, app(oversized))
			s.labelNamespace(`goldilocks.fairwinds.com/enabled: "true"`)
			s.awaitVPAs(map[string]string{"goldilocks-web": "Deployment/web Off"})
		},
		"collector": func(s *space) {
			s.collector()
			s.scaleCollector(collectorTarget, 3)
		},
	})
}

type failingTransport struct {
	next http.RoundTripper
	path *atomic.Pointer[string]
}

func (f failingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if path := f.path.Load(); path != nil && strings.Contains(request.URL.Path, *path) {
		return nil, errors.New("the connection broke")
	}
	return f.next.RoundTrip(request)
}

func realInstallsAreNoticed(w *world, t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	config, err := clientcmd.BuildConfigFromFlags("", w.account)
	must(t, err)
	var failing atomic.Pointer[string]
	config.QPS = -1
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return failingTransport{next, &failing} })
	view, err := kube.Watch(ctx, config, kube.Options{StateNamespace: sandbox.StateNamespace, Clock: clock.RealClock{}, Log: logr.Discard()})
	must(t, err)
	found := func() string {
		facts := view.Facts()
		return fmt.Sprintf("%s|%s|%t", facts.UpstreamVPA, facts.UpstreamVPAIn("served"), facts.LargestNode == compute.Amounts{})
	}
	await := func(want string) {
		t.Helper()
		eventually(t, func() error {
			return errors.Join(view.Discover(ctx), expect(found() == want, "found %s, want %s", found(), want))
		})
	}
	const mayRenew = "{apiGroups: [coordination.k8s.io], resources: [leases], verbs: [update]}"
	w.space(t, "served")
	for _, c := range []struct{ namespace, pod, lease, holder, grantedIn, rule, want string }{
		{"updater", "containers: [{name: app, image: example.com/vpa-updater:1.5.0}]", "", "", "", mayEvict, "pod updater/real|pod updater/real|false"},
		{"scoped", "containers: [{name: app, image: vpa-updater, args: [--vpa-object-namespace, served]}]", "", "", "served", mayEvict, "|pod scoped/real|false"},
		{"renamed", app(""), "vpa-updater", "real", "", mayEvict, "Lease renamed/vpa-updater|Lease renamed/vpa-updater|false"},
		{"host", "hostNetwork: true, " + app(""), "vpa-admission-controller", "node", "", mayRenew, "Lease host/vpa-admission-controller|Lease host/vpa-admission-controller|false"},
		{"nodes", "containers: [{name: app, image: mirror, command: [./cluster-autoscaler]}]", "", "", "", `{apiGroups: [""], resources: [nodes], verbs: [update]}`, "||true"},
	} {
		await("||false")
		s := w.space(t, c.namespace)
		s.grant(c.grantedIn, "default", c.rule)
		s.barePod("real", c.pod)
		if c.lease != "" {
			s.lease(c.lease, c.holder)
		}
		await(c.want)
		failing.Store(new("/subjectaccessreviews"))
		must(t, expect(view.Discover(ctx) != nil && found() == c.want, "after an error it found %s, want %s", found(), c.want))
		failing.Store(nil)
		must(t, s.Client.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(s.name), client.GracePeriodSeconds(0)))
	}

	await("||false")
	must(t, w.Apply(ctx, metav1.NamespaceSystem, "{apiVersion: v1, kind: ConfigMap, metadata: {name: cluster-autoscaler-status}}"))
	await("||true")
	failing.Store(new("/configmaps/cluster-autoscaler-status"))
	must(t, expect(view.Discover(ctx) != nil && found() == "||true", "after an error it found %s", found()))
}
