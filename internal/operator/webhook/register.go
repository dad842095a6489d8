package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	snugv1 "github.com/snug-k8s/snug/api/v1"
)

const (
	// name is that of the MutatingWebhookConfiguration and of the Service.
	name           = "snug"
	podsPath       = "/pods"
	probePath      = "/probe"
	probeLabel     = "snug.dev/probe"
	timeoutSeconds = 3
)

func (w *Webhook) skipped() []string {
	return slices.Compact(slices.Sorted(slices.Values(append([]string{w.StateNamespace}, w.SkipNamespaces...))))
}

func (w *Webhook) register(ctx context.Context, api client.Client, bundle []byte, password string) error {
	pods := w.entry("pods", podsPath+"/"+password, bundle, admissionv1.Rule{APIGroups: []string{""}, Resources: []string{"pods"}})
	// Called again after other webhooks, it also sizes the sidecars that they inject.
	pods.ReinvocationPolicy = new(admissionv1.IfNeededReinvocationPolicy)
	pods.NamespaceSelector.MatchExpressions = []metav1.LabelSelectorRequirement{
		{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: w.skipped()},
	}
	probe := w.entry("probe", probePath+"/"+password, bundle, admissionv1.Rule{APIGroups: []string{snugv1.Group}, Resources: []string{"workloadrecords"}})
	probe.ObjectSelector.MatchLabels = map[string]string{probeLabel: "sent"}
	want := []admissionv1.MutatingWebhook{pods, probe}

	var live admissionv1.MutatingWebhookConfiguration
	if err := api.Get(ctx, client.ObjectKey{Name: name}, &live); client.IgnoreNotFound(err) != nil {
		return err
	}
	if slices.EqualFunc(want, live.Webhooks, sameEntry) {
		return nil
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&admissionv1.MutatingWebhookConfiguration{
		TypeMeta:   metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "MutatingWebhookConfiguration"},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Webhooks:   want,
	})
	if err != nil {
		return err
	}
	return api.Apply(ctx, client.ApplyConfigurationFromUnstructured(&unstructured.Unstructured{Object: content}), client.ForceOwnership)
}

// sameEntry lets a managed control plane add namespaces to skip, as some do to every webhook.
func sameEntry(want, live admissionv1.MutatingWebhook) bool {
	if live.NamespaceSelector != nil && len(live.NamespaceSelector.MatchExpressions) > len(want.NamespaceSelector.MatchExpressions) {
		live.NamespaceSelector = &metav1.LabelSelector{MatchExpressions: live.NamespaceSelector.MatchExpressions[:len(want.NamespaceSelector.MatchExpressions)]}
	}
	live.MatchConditions = nil
	return equality.Semantic.DeepEqual(want, live)
}

// entry spells out the server's defaults, so that it equals what is read back.
func (w *Webhook) entry(prefix, path string, bundle []byte, rule admissionv1.Rule) admissionv1.MutatingWebhook {
	rule.APIVersions, rule.Scope = []string{"v1"}, new(admissionv1.NamespacedScope)
	entry := admissionv1.MutatingWebhook{
		Name:                    prefix + "." + snugv1.Group,
		ClientConfig:            admissionv1.WebhookClientConfig{CABundle: bundle},
		Rules:                   []admissionv1.RuleWithOperations{{Operations: []admissionv1.OperationType{admissionv1.Create}, Rule: rule}},
		FailurePolicy:           new(admissionv1.Ignore),
		MatchPolicy:             new(admissionv1.Equivalent),
		NamespaceSelector:       &metav1.LabelSelector{},
		ObjectSelector:          &metav1.LabelSelector{},
		SideEffects:             new(admissionv1.SideEffectClassNone),
		TimeoutSeconds:          new(int32(timeoutSeconds)),
		AdmissionReviewVersions: []string{"v1"},
		ReinvocationPolicy:      new(admissionv1.NeverReinvocationPolicy),
	}
	if w.URL != "" {
		entry.ClientConfig.URL = new(strings.TrimSuffix(w.URL, "/") + path)
	} else {
		entry.ClientConfig.Service = &admissionv1.ServiceReference{Namespace: w.StateNamespace, Name: name, Path: &path, Port: new(int32(443))}
	}
	return entry
}

// Probe checks that a new pod in the namespace would be sized. It has the API server call the
// webhook on a dry run, which tries the registration, the certificate and the network at once.
func (w *Webhook) Probe(ctx context.Context, namespace string) error {
	switch {
	case w.Address == Off:
		return errors.New("the webhook is off (see --webhook-address)")
	case slices.Contains(w.skipped(), namespace):
		return errors.New("the webhook skips this namespace (see --webhook-skip-namespaces)")
	}
	probe := &snugv1.WorkloadRecord{ObjectMeta: metav1.ObjectMeta{Namespace: w.StateNamespace, Name: "probe", Labels: map[string]string{probeLabel: "sent"}}}
	if err := w.Client.Create(ctx, probe, client.DryRunAll); err != nil {
		return fmt.Errorf("probing the webhook: %w", err)
	}
	if probe.Labels[probeLabel] != "answered" {
		return errors.New("the API server can't reach the webhook")
	}
	return nil
}

func answerProbe(out http.ResponseWriter, in *http.Request) {
	request, err := readRequest(out, in)
	if err != nil {
		refuse(out, err)
		return
	}
	var answer Patch
	answer.set(child("/metadata/labels", probeLabel), "answered")
	allow(out, request.UID, answer)
}
