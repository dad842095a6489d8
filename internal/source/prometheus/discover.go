package prometheus

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

type sentinel string

func (s sentinel) Error() string { return string(s) }

// ErrNotFound means that no URL was given and the cluster has no server to use. It may come wrapped, with the reasons.
const ErrNotFound = sentinel("found no Prometheus in the cluster")

const probeTimeout = 15 * time.Second

// product is a kind of server.
type product struct {
	name, path string
	// tenant is the X-Scope-OrgID of a default install.
	tenant string
	is     func(app, component string) bool
}

// products has the long-term stores first, as they reach further back than the Prometheus that feeds them.
func products() []product {
	return []product{
		{name: "VictoriaMetrics", is: func(app, _ string) bool { return app == "vmsingle" || app == "victoria-metrics-single" }},
		{name: "VictoriaMetrics", path: "select/0/prometheus", is: func(app, component string) bool { return app == "vmselect" || component == "vmselect" }},
		{name: "Thanos", is: func(app, component string) bool {
			return app == "thanos" && component == "query" || app == "thanos-query" || app == "thanos-querier"
		}},
		{name: "Mimir", path: "prometheus", tenant: "anonymous", is: func(app, component string) bool { return app == "mimir" && component == "query-frontend" }},
		{name: "Prometheus", is: func(app, component string) bool {
			return app == "prometheus" && slices.Contains([]string{"", "server", "prometheus"}, component) ||
				app == "prometheus-server" || strings.HasSuffix(app, "-prometheus")
		}},
		// The Prometheus operator makes this Service whatever installed it.
		{name: "Prometheus", is: func(app, _ string) bool { return app == "prometheus-operated" }},
	}
}

func (p product) runs(service *corev1.Service) bool {
	for _, app := range []string{service.Labels["app.kubernetes.io/name"], service.Labels["app"], service.Name} {
		component := service.Labels["app.kubernetes.io/component"]
		if component == "" {
			component = service.Labels["component"]
		}
		if p.is(app, component) {
			return len(service.Spec.Ports) > 0
		}
	}
	return false
}

// proxyName is a Service's HTTP port as the API server's proxy names it.
func proxyName(service *corev1.Service) string {
	ports := service.Spec.Ports
	port := ports[max(0, slices.IndexFunc(ports, func(p corev1.ServicePort) bool {
		return slices.Contains([]string{"http", "https", "web", "http-web", "http-metrics"}, p.Name)
	}))]
	name := service.Name + ":" + strconv.Itoa(int(port.Port))
	if port.Name == "https" || port.Port == 443 {
		return "https:" + name
	}
	return name
}

// discover returns the first server that has the wanted series. A cluster often has others, for other things.
func discover(ctx context.Context, kube *rest.Config, header http.Header, wanted string) (*server, error) {
	if kube == nil {
		return nil, fmt.Errorf("%w, as there is no kubeconfig: give --prometheus-url", ErrNotFound)
	}
	shared, err := rest.HTTPClientFor(kube)
	if err != nil {
		return nil, err
	}
	core, err := coreclient.NewForConfigAndClient(kube, shared)
	if err != nil {
		return nil, err
	}
	list, err := core.Services("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("%w (%w): give --prometheus-url", ErrNotFound, err)
	}
	// A redirect would take the kubeconfig's token wherever the Service says.
	client := &http.Client{Transport: shared.Transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

	var tried []string
	for _, p := range products() {
		for i := range list.Items {
			service := &list.Items[i]
			if !p.runs(service) {
				continue
			}
			proxy := core.RESTClient().Get().Namespace(service.Namespace).Resource("services").Name(proxyName(service)).SubResource("proxy").URL()
			proxy.RawQuery = ""
			s := &server{name: fmt.Sprintf("%s at service %s/%s", p.name, service.Namespace, service.Name), base: proxy.JoinPath(p.path), client: client, header: header.Clone()}
			if p.tenant != "" && header.Get("X-Scope-OrgID") == "" {
				s.header.Set("X-Scope-OrgID", p.tenant)
			}
			err := s.probe(ctx, wanted)
			if err == nil {
				return s, nil
			}
			tried = append(tried, fmt.Sprintf("%s: %v", s.name, err))
			service.Spec.Ports = nil // so that no later product tries it again
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case tried == nil:
		return nil, fmt.Errorf("%w: give --prometheus-url", ErrNotFound)
	default:
		return nil, fmt.Errorf("%w that can be used (%s): give --prometheus-url", ErrNotFound, strings.Join(tried, "; "))
	}
}

func (s *server) probe(ctx context.Context, wanted string) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	found := false
	err := s.get(ctx, "query", url.Values{"query": {"count(" + wanted + ")"}}, func(body io.Reader) error {
		_, err := decode(body, func(*series) error { found = true; return nil })
		return err
	})
	if refused, ok := errors.AsType[*refusal](err); ok {
		// Its advice is for an address that a person gave.
		return fmt.Errorf("status %d: %s", refused.status, refused.message)
	}
	if err == nil && !found {
		return fmt.Errorf("it has no %s", strings.TrimSuffix(wanted, "{}"))
	}
	return err
}
