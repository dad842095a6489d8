package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	snugv1 "github.com/snug-k8s/snug/api/v1"
)

type connectionError string

func (e connectionError) Error() string { return string(e) }

const errNoCluster connectionError = "no cluster is configured: set KUBECONFIG or --kubeconfig"

func (e *env) restConfig() (*rest.Config, error) { return restConfigOf(e.connection) }

func restConfigOf(flags *genericclioptions.ConfigFlags) (*rest.Config, error) {
	config, err := flags.ToRESTConfig()
	if err == nil && strings.Contains(withoutLogin(config).Host, "@") {
		return nil, errors.New("the server's address is not a URL: in a password, write / as %2F, and escape ?, #, % and spaces likewise")
	}
	// With nothing configured, the loader falls back to kubectl's old default.
	if clientcmd.IsEmptyConfig(err) || err == nil && config.Host == "http://localhost:8080" && *flags.APIServer == "" {
		return nil, errNoCluster
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.UserAgent, config.QPS, config.Burst = "snug", 50, 100
	return config, nil
}

// withoutLogin moves a user and password out of the server's address, which errors, logs and the cache's folder all repeat.
func withoutLogin(config *rest.Config) *rest.Config {
	scheme := ""
	if !strings.Contains(config.Host, "://") {
		scheme = "//"
	}
	address, err := url.Parse(scheme + config.Host)
	if err != nil || address.User == nil {
		return config
	}
	// As in any request, the address's login takes the place of a token.
	config.Username, config.BearerToken, config.BearerTokenFile = address.User.Username(), "", ""
	config.Password, _ = address.User.Password()
	address.User = nil
	config.Host = strings.TrimPrefix(address.String(), scheme)
	return config
}

func (e *env) client() (client.Client, error) {
	config, err := e.restConfig()
	if err != nil {
		return nil, err
	}
	e.errorLog()
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), snugv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	return client.New(config, client.Options{Scheme: scheme, FieldOwner: "snug"})
}

func (e *env) errorLog() logr.Logger {
	return e.logTo(slog.NewTextHandler(e.ErrOut, &slog.HandlerOptions{Level: slog.LevelError}))
}

// logTo also sends the Kubernetes libraries' logs to the handler.
func (e *env) logTo(handler slog.Handler) logr.Logger {
	log := logr.FromSlogHandler(handler)
	e.redirectLogs.Do(func() {
		klog.SetLogger(log)
		ctrllog.SetLogger(log)
	})
	return log
}

const defaultStateNamespace = "snug-system"

func stateNamespaceFlag(cmd *cobra.Command, target *string) {
	cmd.Flags().StringVar(target, "state-namespace", defaultStateNamespace, "namespace of snug's history and state")
}
