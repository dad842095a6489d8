package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/test/sandbox"
)

// webhookPair is two replicas behind one address, and a workload whose new pods they size.
type webhookPair struct {
	*space
	replicas []*replica
	pod      *corev1.Pod
}

func TestTheWebhookFails(t *testing.T) {
	w := newWorld(t)
	p := &webhookPair{space: w.space(t, "shop")}
	p.web(1)
	p.pod = p.anotherPod()
	p.sizeWeb("mode: Initial")
	service, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	defer service.Close()
	for range 2 {
		p.replicas = append(p.replicas, w.startReplica(shiftedSnug, "https://"+service.Addr().String(), nil))
	}
	go playService(t.Context(), service, p.replicas)
	eventually(t, func() error { return p.create(sizedFor(200, 200)) })

	for _, step := range []struct {
		name string
		run  func(*webhookPair)
	}{
		{"only its own namespace", actsOnlyInItsNamespace},
		{"skipped namespaces", skipsSystemNamespaces},
		{"other callers", answersOnlyTheAPIServer},
		{"bad requests", refusesBadRequests},
		{"rotation", rotatesUnderLoad},
		{"hung and killed", failsOpen},
	} {
		if !t.Run(step.name, func(t *testing.T) { p.t = t; step.run(p) }) {
			return
		}
	}
}

// playService hands connections to the replicas in turn.
func playService(ctx context.Context, service net.Listener, replicas []*replica) {
	for turn := 0; ; turn++ {
		caller, err := service.Accept()
		if err != nil {
			return
		}
		go func() {
			defer caller.Close()
			backend, err := (&net.Dialer{}).DialContext(ctx, "tcp", replicas[turn%len(replicas)].webhook)
			if err != nil {
				return
			}
			go func() { _, _ = io.Copy(backend, caller); _ = backend.Close() }()
			_, _ = io.Copy(caller, backend)
		}()
	}
}

// anotherPod is one that the ReplicaSet of web could create.
func (s *space) anotherPod() *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.name, GenerateName: "web-", OwnerReferences: s.pods("web")[0].OwnerReferences},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: "app", Image: "app", Resources: corev1.ResourceRequirements{Requests: compute.Amounts{800, 800 * mi}.List()},
		}}},
	}
}

// admitted takes a pod through admission, as a dry run, and checks what comes out.
func (s *space) admitted(pod *corev1.Pod, check podCheck) error {
	pod = pod.DeepCopy()
	if err := s.Client.Create(s.t.Context(), pod, client.DryRunAll); err != nil {
		return err
	}
	return check(pod)
}

func (p *webhookPair) create(check podCheck) error { return p.admitted(p.pod, check) }

func (p *webhookPair) admissions(result string) (total float64) {
	for _, r := range p.replicas {
		count, err := r.metric(p.t, `snug_admissions_total{result="`+result+`"}`)
		must(p.t, err)
		total += count
	}
	return total
}

func actsOnlyInItsNamespace(p *webhookPair) {
	// The neighbour has a workload of the same name, and an Autoscaler for one that only the shop has.
	neighbour := p.world.space(p.t, "neighbour")
	neighbour.web(1)
	p.load("private", 200, 200)
	p.deployment("private", 1, app(oversized))
	p.awaitPods("private", 1, isReady)
	neighbour.scale("private", "apps/v1, kind: Deployment, name: private", "mode: InPlaceOrRecreate", "maxReplicas: 3")
	neighbour.awaitCondition("private", "Ready", "TargetNotFound")
	p.podsStay("private", 1, asTemplate)

	borrowed := p.pod.DeepCopy()
	borrowed.Namespace = neighbour.name
	must(p.t, errors.Join(p.admitted(neighbour.anotherPod(), asTemplate), p.admitted(borrowed, asTemplate), neighbour.checkPods("web", 1, asTemplate)))
	if slices.ContainsFunc(p.writes(p.t), func(w sandbox.Write) bool {
		return w.ObjectRef.Resource == "pods" || w.ObjectRef.Resource == "horizontalpodautoscalers"
	}) {
		p.t.Error("snug wrote a pod or an HPA")
	}
}

func skipsSystemNamespaces(p *webhookPair) {
	for namespace, want := range map[string]float64{metav1.NamespaceSystem: 0, sandbox.StateNamespace: 0, metav1.NamespaceDefault: 1} {
		bare := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "bare"}, Spec: *p.pod.Spec.DeepCopy()}
		// snug's namespace enforces the restricted Pod Security level.
		bare.Spec.Containers[0].SecurityContext = &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), RunAsNonRoot: new(true), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		}
		before := p.admissions("unchanged")
		must(p.t, p.admitted(bare, asTemplate))
		if calls := p.admissions("unchanged") - before; calls != want {
			p.t.Errorf("a pod in %s made %v calls, want %v", namespace, calls, want)
		}
	}
}

func (p *webhookPair) registered() admissionv1.WebhookClientConfig {
	var registration admissionv1.MutatingWebhookConfiguration
	must(p.t, p.Client.Get(p.t.Context(), client.ObjectKey{Name: "snug"}, &registration))
	return registration.Webhooks[0].ClientConfig
}

// trust is what the API server trusts now.
func (p *webhookPair) trust() *tls.Config {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(p.registered().CABundle)
	return &tls.Config{RootCAs: roots}
}

func (p *webhookPair) registeredPath() string {
	address, err := url.Parse(*p.registered().URL)
	must(p.t, err)
	return address.Path
}

// post calls the first replica directly.
func (p *webhookPair) post(path, body string) (code int, answer string) {
	// On a connection that is kept alive, the server reads to the end of a request that it has refused.
	caller := &http.Client{Transport: &http.Transport{TLSClientConfig: p.trust()}}
	defer caller.CloseIdleConnections()
	request, err := http.NewRequestWithContext(p.t.Context(), http.MethodPost, "https://"+p.replicas[0].webhook+path, strings.NewReader(body))
	must(p.t, err)
	response, err := caller.Do(request)
	must(p.t, err)
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // a refusal may be cut short
	return response.StatusCode, string(text)
}

func admissionReview(pod string) string {
	return `{"request": {"uid": "1", "namespace": "shop", "object": ` + pod + `}}`
}

func answersOnlyTheAPIServer(p *webhookPair) {
	pod, err := json.Marshal(p.pod)
	must(p.t, err)
	for path, want := range map[string]bool{p.registeredPath(): true, "/pods": false, "/pods/": false, "/pods/" + strings.Repeat("0", 32): false} {
		if _, answer := p.post(path, admissionReview(string(pod))); strings.Contains(answer, `"patch"`) != want {
			p.t.Errorf("%s answered %s", path, answer)
		}
	}
	must(p.t, expect(p.registeredPath() != "/pods", "the registered path is one that anyone can guess"))
}

func refusesBadRequests(p *webhookPair) {
	bad := []struct {
		body string
		want int
	}{
		{"", http.StatusBadRequest},
		{"{}", http.StatusBadRequest},
		{admissionReview("{}")[:30], http.StatusBadRequest},
		{admissionReview(`{"spec": {"containers": 7}}`), http.StatusBadRequest},
		{admissionReview(`{"spec": {"containers": [{"resources": {"requests": {"cpu": "lots"}}}]}}`), http.StatusBadRequest},
		{admissionReview(strings.Repeat("[", 100_000)), http.StatusBadRequest},
		{admissionReview(`{"metadata": {"name": "` + strings.Repeat("x", 3<<20) + `"}}`), http.StatusRequestEntityTooLarge},
	}
	for _, c := range bad {
		if code, _ := p.post(p.registeredPath(), c.body); code != c.want {
			p.t.Errorf("%.60q got %d, want %d", c.body, code, c.want)
		}
	}
	p.replicas[0].awaitMetric(p.t, `snug_admissions_total{result="error"}`, float64(len(bad)))

	// JSON spells each < in six bytes, so the API server's own request for this pod is over the limit.
	huge := p.pod.DeepCopy()
	huge.Spec.Containers[0].Args = []string{strings.Repeat("<", 1<<20)}
	must(p.t, errors.Join(p.admitted(huge, asTemplate), p.create(sizedFor(200, 200))))
}

func (p *webhookPair) secret() (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	return secret, p.Client.Get(p.t.Context(), client.ObjectKey{Namespace: sandbox.StateNamespace, Name: "snug-webhook"}, secret)
}

// served is the certificate that a replica shows, if the API server would accept it.
func (p *webhookPair) served(r *replica) (string, error) {
	connection, err := (&tls.Dialer{Config: p.trust()}).DialContext(p.t.Context(), "tcp", r.webhook)
	if err != nil {
		return "", err
	}
	defer connection.Close()
	leaf := connection.(*tls.Conn).ConnectionState().PeerCertificates[0]
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: leaf.Raw})), nil
}

func rotatesUnderLoad(p *webhookPair) {
	var created atomic.Int64
	var done atomic.Bool
	failure := make(chan error)
	go func() {
		var err error
		for ; err == nil && !done.Load(); created.Add(1) {
			err = p.create(sizedFor(200, 200))
		}
		failure <- err
	}()
	defer func() {
		done.Store(true)
		must(p.t, <-failure)
		p.t.Logf("%d pods were sized meanwhile", created.Load())
	}()

	// The API server keeps the true time, so the quarters that pass have to lie in its past.
	for _, cause := range []func(*corev1.Secret){
		func(*corev1.Secret) { p.shiftClock(p.t, -200) },
		func(*corev1.Secret) { p.shiftClock(p.t, -100) },
		func(*corev1.Secret) { p.shiftClock(p.t, 0) },
		func(secret *corev1.Secret) { must(p.t, p.Client.Delete(p.t.Context(), secret)) },
	} {
		old, err := p.secret()
		must(p.t, err)
		cause(old)
		eventually(p.t, func() error {
			secret, err := p.secret()
			for i, r := range p.replicas {
				served, untrusted := p.served(r)
				must(p.t, untrusted)
				err = errors.Join(err, expect(served == string(secret.Data["tls.crt"]) && served != string(old.Data["tls.crt"]), "replica %d has no new certificate", i))
			}
			return err
		})
	}
}

func failsOpen(p *webhookPair) {
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
		for _, r := range p.replicas {
			r.signal(signal)
		}
		if err := p.create(asTemplate); err != nil {
			p.t.Errorf("with snug %s: %v", signal, err)
		}
	}
}
