package e2e

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/snug-k8s/snug/test/loopback"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/test/sandbox"
)

// installation is the state namespace, with a workload beside it.
type installation struct {
	*space
	shop *space
}

const installImage = "--image=example.com/snug:v1"

// TestInstall follows one install through its life, so each stage builds on the last.
func TestInstall(t *testing.T) {
	w := newWorld(t)
	in := installation{&space{w, t, sandbox.StateNamespace}, w.space(t, "shop")}
	in.uninstallNeedsNoListOfPods()
	in.shop.load("web", 200, 200)
	in.shop.deployment("web", 1, app("requests: {cpu: 10m, memory: 100Mi}"))
	in.shop.apply(`
apiVersion: snug.dev/v1
kind: Autoscaler
metadata: {name: web}
spec: {targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, vertical: {mode: InPlace}, horizontal: {maxReplicas: 1}}`)

	in.recommendOnly()
	in.refusals()
	in.upgradeToFull()
	in.applyAgain()
	in.selftestPasses()
	in.selftestCleansUp()
	in.uninstall()
}

func (in installation) says(output string, wanted ...string) {
	in.t.Helper()
	for _, pattern := range wanted {
		if !regexp.MustCompile(pattern).MatchString(output) {
			in.t.Errorf("want %q in:\n%s", pattern, output)
		}
	}
}

// deployed returns a Deployment's container with its listeners moved to loopback, and their new addresses by port name.
func (in installation) deployed(name string) (_ corev1.Container, addresses map[string]string) {
	var deployment appsv1.Deployment
	must(in.t, in.get(name, &deployment))
	container, addresses := deployment.Spec.Template.Spec.Containers[0], map[string]string{}
	for _, port := range container.Ports {
		addresses[port.Name] = loopback.Reserve(in.t)
		i := slices.Index(container.Args, fmt.Sprintf("--%s-address=:%d", port.Name, port.ContainerPort))
		if i < 0 {
			in.t.Fatalf("nothing listens on the port %s: %v", port.Name, container.Args)
		}
		container.Args[i] = "--" + port.Name + "-address=" + addresses[port.Name]
	}
	var err error
	in.account, err = in.AccountKubeconfig(in.t.Context(), deployment.Spec.Template.Spec.ServiceAccountName)
	must(in.t, err)
	return container, addresses
}

func (in installation) awaitPage(url, text string) {
	in.t.Helper()
	eventually(in.t, func() error {
		request, _ := http.NewRequestWithContext(in.t.Context(), http.MethodGet, url, nil)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return expect(response.StatusCode == http.StatusOK && strings.Contains(string(body), text), "%s: %s\n%s", url, response.Status, body)
	})
}

// runAsDeployed runs the operator with the Deployment's arguments and account, until its probes pass.
func (in installation) runAsDeployed() {
	container, addresses := in.deployed("snug")
	if address, has := addresses["webhook"]; has {
		container.Args = append(container.Args, "--webhook-url=https://"+address)
	}
	in.run(container.Args[1:]...)
	for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe} {
		in.awaitPage("http://"+addresses[probe.HTTPGet.Port.StrVal]+probe.HTTPGet.Path, "ok")
	}
	in.awaitPage("http://"+addresses["metrics"]+"/metrics", "snug_last_cycle_timestamp_seconds")
}

func (in installation) stopUnhindered() {
	in.stop(syscall.SIGTERM)
	if log, _ := os.ReadFile(in.log); strings.Contains(string(log), "forbidden") {
		in.t.Error("the operator lacks a permission")
	}
}

func (in installation) recommendOnly() {
	output := in.snug(in.t, "install", installImage, "--recommend-only", "--dashboard")
	in.says(output, `Kubernetes v1\.3`, "metrics API answers", "No upstream", "Deployment snug created")
	// The namespace turns away a pod that isn't restricted, and takes snug's three.
	plain := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: in.name, Name: "plain"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}}}
	in.says(fmt.Sprint(in.Client.Create(in.t.Context(), plain)), `violates PodSecurity "restricted`)
	in.awaitPods("snug", 3, isReady)
	in.checkRights(false)

	in.runAsDeployed()
	in.shop.awaitHold("web", "RecommendOnly")
	in.shop.podsStay("web", 1, requests(10, 100))
	in.stopUnhindered()

	container, _ := in.deployed("snug-dashboard")
	address := loopback.Reserve(in.t)
	_, port, _ := net.SplitHostPort(address)
	dashboard := exec.CommandContext(in.t.Context(), "snug", append(container.Args, "--port", port, "--kubeconfig", in.account)...)
	must(in.t, dashboard.Start())
	defer func() { _, _ = dashboard.Process.Kill(), dashboard.Wait() }()
	in.awaitPage("http://"+address+"/dashboard/shop", "/dashboard/shop/Deployment/web")
}

func (in installation) refusals() {
	invalid := filepath.Join(in.t.TempDir(), "values.yaml")
	must(in.t, os.WriteFile(invalid, []byte("resources: {limits: {memory: 1Mi}}"), 0o600))
	for want, args := range map[string][]string{
		"add --recommend-only to keep":      {"install", installImage},
		"install the Prometheus Operator":   {"install", installImage, "--recommend-only=false", "--alerts"},
		"must be less than or equal":        {"install", installImage, "--recommend-only=false", "--values", invalid},
		"add --state-namespace snug-system": {"install", installImage, "--state-namespace=other"},
		"only recommends, so there is no":   {"selftest"},
	} {
		output, _ := in.try(in.t, args...)
		in.says(output, want)
	}
	in.checkRights(false)
}

func (in installation) upgradeToFull() {
	output := in.snug(in.t, "install", installImage, "--recommend-only=false")
	in.says(output, "Deployment snug-dashboard removed", "ServiceAccount snug-dashboard removed", "Deployment snug updated")
	in.awaitPods("snug", 2, isReady)
	in.checkRights(true)
	in.runAsDeployed()
	eventually(in.t, func() error { return in.shop.get("web", &autoscalingv2.HorizontalPodAutoscaler{}) })
}

func (in installation) applyAgain() {
	var secret corev1.Secret
	var webhook admissionv1.MutatingWebhookConfiguration
	read := func() error {
		return errors.Join(in.get("snug-webhook", &secret), in.get("snug", &webhook), expect(len(webhook.Webhooks) > 0, "no webhook is registered"))
	}
	eventually(in.t, read)
	before := secret.ResourceVersion + " " + webhook.ResourceVersion
	if output := in.snug(in.t, "install", installImage); regexp.MustCompile("created|updated|removed").MatchString(output) {
		in.t.Errorf("installing again changed something:\n%s", output)
	}
	must(in.t, in.Apply(in.t.Context(), "", in.snug(in.t, "install", installImage, "--export")))
	must(in.t, read())
	if secret.ResourceVersion+" "+webhook.ResourceVersion != before || len(webhook.Webhooks[0].ClientConfig.CABundle) == 0 {
		in.t.Errorf("applying again touched the certificate or the webhook: %+v", webhook)
	}
}

func (in installation) uninstallNeedsNoListOfPods() {
	in.apply(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: remover}
rules:
- {apiGroups: ["*"], resources: ["*"], verbs: [get, delete]}
- {apiGroups: [apps], resources: ["*"], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: remover}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: remover}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: remover}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: remover}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: remover}]`)
	in.says(in.snug(in.t, "uninstall", "--as=remover"), "templates can't be checked: snug needs list and watch on pods", "not installed now")
}

func (in installation) uninstall() {
	in.stopUnhindered()
	in.says(in.snug(in.t, "uninstall", "--dry-run"), `shop +Deployment/web +app +100Mi +none +2\d\dMi +eviction`)
	must(in.t, in.get("snug", &appsv1.Deployment{}))

	in.apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: snug-dashboard}}")
	in.says(in.snug(in.t, "uninstall"), `(eviction|OOM kill)\nMutatingWebhookConfiguration snug removed\nDeployment snug removed`, "Secret snug-webhook removed")
	var roles rbacv1.ClusterRoleList
	must(in.t, in.Client.List(in.t.Context(), &roles, client.MatchingLabels{"app.kubernetes.io/name": "snug"}))
	records := func() int {
		var list snugv1.WorkloadRecordList
		must(in.t, in.Client.List(in.t.Context(), &list))
		return len(list.Items)
	}
	must(in.t, errors.Join(
		expect(len(roles.Items) == 0 && len(in.pods("snug")) == 0, "roles or pods are left"), expect(records() > 0, "the history is gone"),
		in.get("snug-dashboard", &corev1.ServiceAccount{}), in.shop.get("web", &snugv1.Autoscaler{}),
	))

	in.snug(in.t, "uninstall", "--delete-history")
	must(in.t, expect(records() == 0, "the history is left"))
	in.snug(in.t, "uninstall", "--delete-crds")
	eventually(in.t, func() error {
		return expect(apierrors.IsNotFound(in.shop.get("web", &snugv1.Autoscaler{})), "the Autoscaler is left")
	})
	var hpa autoscalingv2.HorizontalPodAutoscaler
	must(in.t, errors.Join(in.shop.get("web", &hpa), expect(len(hpa.OwnerReferences) == 0, "the HPA would be collected")))
}
