package prometheus

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// The Prometheus operator makes this Service, whatever installed it, for all of its servers in a namespace.
const operatedService = "prometheus-operated"

// product is a kind of server.
type product struct {
	name, path string
	// tenant is the X-Scope-OrgID of a default install.
	tenant string
	is     func(app, component string) bool
}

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
		{name: "Prometheus", is: func(app, _ string) bool { return app == operatedService }},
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
