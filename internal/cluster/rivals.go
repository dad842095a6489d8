package cluster

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// rival is another program that does snug's job.
type rival uint8

const (
	upstreamVPA rival = iota + 1
	goldilocks
)

// rivalIn goes by image name, since a default install of the recommender or of Goldilocks holds no Lease.
func rivalIn(pod *corev1.Pod) rival {
	for i := range pod.Spec.Containers {
		container := &pod.Spec.Containers[i]
		image, _, _ := strings.Cut(path.Base(container.Image), ":")
		image, _, _ = strings.Cut(image, "@")
		hasWord := func(match func(string) bool) bool {
			return slices.ContainsFunc(container.Command, match) || slices.ContainsFunc(container.Args, match)
		}
		switch image {
		case "vpa-updater", "vpa-admission-controller":
			return upstreamVPA
		case "vpa-recommender":
			if !hasWord(func(word string) bool {
				return strings.Contains(word, "-recommender-name=") && !strings.HasSuffix(word, "=default")
			}) {
				return upstreamVPA
			}
		case "goldilocks":
			if hasWord(func(word string) bool { return word == "controller" }) {
				return goldilocks
			}
		}
	}
	return 0
}

// leaseLifetime is how long after its last renewal a Lease still shows a running program.
const leaseLifetime = time.Minute

func (v *View) findRivals(ctx context.Context, facts *Facts) error {
	// The first by name, so that the message stays the same.
	note := func(sign *string, found string) {
		if *sign == "" || found < *sign {
			*sign = found
		}
	}
	for _, pod := range typed[*Pod](v.pods.GetStore().List()) {
		if pod.runs == upstreamVPA && !pod.Model.Finished {
			note(&facts.UpstreamVPA, "pod "+pod.Namespace+"/"+pod.Name)
		} else if pod.runs == goldilocks && !pod.Model.Finished {
			note(&facts.Goldilocks, "pod "+pod.Namespace+"/"+pod.Name)
		}
	}
	if !facts.HasVPAs {
		return nil
	}
	for _, name := range []string{"vpa-admission-controller", "vpa-recommender-lease", "vpa-updater"} {
		leases, err := v.typed.CoordinationV1().Leases("").List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name, ResourceVersion: "0"})
		if v.options.Lenient && apierrors.IsForbidden(err) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("looking for an upstream Vertical Pod Autoscaler: %w", err)
		}
		for _, lease := range leases.Items {
			if renewed := lease.Spec.RenewTime; renewed != nil && v.options.Clock.Since(renewed.Time) < leaseLifetime {
				note(&facts.UpstreamVPA, "Lease "+lease.Namespace+"/"+name)
			}
		}
	}
	return nil
}
