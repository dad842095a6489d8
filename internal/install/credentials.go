package install

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/snug-k8s/snug/internal/model/redact"
	"github.com/snug-k8s/snug/internal/model/untyped"
)

// CredentialsSecret holds what would otherwise stand in a pod's arguments or variables, for anyone who may view it.
const CredentialsSecret = "snug-credentials"

// Credentials are the contents of CredentialsSecret. Each key is also the variable that brings its value into the pods.
type Credentials map[string]string

// Keys returns the keys in order.
func (c Credentials) Keys() []string { return slices.Sorted(maps.Keys(c)) }

// Secret returns the object that holds them.
func (c Credentials) Secret(namespace string) *unstructured.Unstructured {
	secret, data := named("v1", "Secret", namespace, CredentialsSecret), untyped.Object{}
	for key, value := range c {
		data[key] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	secret.Object["data"] = data
	secret.SetLabels(map[string]string{nameLabel: Name})
	return secret
}

// WithoutCredentials replaces each credential by a reference to CredentialsSecret. The flags are those of the two commands.
func (v Values) WithoutCredentials(run, dashboard *pflag.FlagSet) (Values, Credentials, error) {
	var values struct {
		Args      []string        `json:"args"`
		Env       []corev1.EnvVar `json:"env"`
		Dashboard struct {
			Args []string `json:"args"`
		} `json:"dashboard"`
	}
	merged, err := v.resolve()
	if err == nil {
		err = json.Unmarshal(merged, &values)
	}
	if err != nil {
		return v, nil, err
	}
	taken := vault{Credentials{}, redact.New()}
	if values.Args, err = taken.fromArgs(values.Args, run, ""); err != nil {
		return v, nil, fmt.Errorf("in the operator's flags: %w", err)
	}
	if values.Dashboard.Args, err = taken.fromArgs(values.Dashboard.Args, dashboard, "DASHBOARD_"); err != nil {
		return v, nil, fmt.Errorf("in dashboard.args: %w", err)
	}
	for _, key := range taken.Keys() {
		values.Env = append(values.Env, fromSecret(key))
	}
	for i, variable := range values.Env {
		if isCredential, err := taken.holds(variable.Name, variable.Value); err != nil {
			return v, nil, fmt.Errorf("in env: %w", err)
		} else if isCredential {
			taken.Credentials[variable.Name], values.Env[i] = variable.Value, fromSecret(variable.Name)
		}
	}
	if len(taken.Credentials) == 0 {
		return v, nil, nil
	}
	layer, err := json.Marshal(values)
	return v.with(layer), taken.Credentials, err
}

func fromSecret(key string) corev1.EnvVar {
	return corev1.EnvVar{Name: key, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{
		LocalObjectReference: corev1.LocalObjectReference{Name: CredentialsSecret}, Key: key,
	}}}
}

// vault gathers the credentials that it finds.
type vault struct {
	Credentials
	mask *redact.Mask
}

// fromArgs spells each flag as --name=value, unless none is a credential.
func (v vault) fromArgs(args []string, flags *pflag.FlagSet, prefix string) (public []string, _ error) {
	before := len(v.Credentials)
	err := flags.ParseAll(args, func(flag *pflag.Flag, value string) error {
		isCredential, err := v.holds(flag.Name, value)
		if isCredential {
			name := prefix + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
			key := name
			for i := 2; v.Credentials[key] != ""; i++ {
				key = fmt.Sprintf("%s_%d", name, i)
			}
			v.Credentials[key], value = value, "$("+key+")"
		}
		public = append(public, "--"+flag.Name+"="+value)
		return err
	})
	if len(v.Credentials) == before {
		return args, err
	}
	return public, err
}

func (v vault) holds(name, value string) (bool, error) {
	mask := v.mask.Fresh()
	mask.Value(untyped.Object{"name": name, "value": value}, false)
	if mask.Hid() && strings.Contains(value, "$(") {
		return false, fmt.Errorf("%s has both a credential and a $(VARIABLE): put the credential into a Secret of your own, and refer to it likewise", name)
	}
	// A token may go under any header's name, and anywhere in an address, so only the usual forms count as public.
	usual, mayHideOne := map[string]string{
		"prometheus-headers": `(?i)^(X-Scope-OrgID|Host):`,
		"prometheus-url":     `^[^/]*//[^/?#]*(/(prometheus|prom|thanos|select|api|\d+(:\d+)?))*/?$`,
	}[name]
	return mask.Hid() || mayHideOne && !strings.Contains(value, "$(") && !regexp.MustCompile(usual).MatchString(value), nil
}
