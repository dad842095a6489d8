package drift

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// settle has the server try a forecast, and falls back on an estimate if it won't.
func (c *Cluster) settle(ctx context.Context, f forecast, r *Result) error {
	if f.raw() == nil {
		return nil
	}
	outcome := f.next.DeepCopy()
	err := c.api.Patch(ctx, outcome, client.MergeFrom(f.live))
	if err == nil {
		r.Changes = append(r.Changes, f.confirm(outcome)...)
		return nil
	}
	refusal, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered {
		return err
	}
	changes := f.estimate()
	r.Changes = append(r.Changes, changes...)
	switch {
	case len(changes) == 0:
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), "cannot patch resource"):
		r.Estimated = true
	default:
		r.Refusal = reasonOf(refusal, f.holdsCredentials(c.mask))
	}
	return nil
}

// reasonOf shortens a refusal. Of an object with secrets it gives no word of the server's, which may quote them.
func reasonOf(refusal *apierrors.StatusError, secret bool) string {
	status := refusal.Status()
	if status.Details == nil || len(status.Details.Causes) == 0 {
		if secret {
			return fmt.Sprintf("status %d (the message is hidden)", status.Code)
		}
		return status.Message
	}
	quotedObject := regexp.MustCompile(`(?s)Invalid value: .*\}"?: `)
	var reasons []string
	for _, cause := range status.Details.Causes {
		switch {
		case !secret:
			reasons = append(reasons, strings.TrimPrefix(cause.Field+": "+quotedObject.ReplaceAllString(cause.Message, ""), ": "))
		case strings.Contains(cause.Message, "field is immutable"):
			reasons = append(reasons, cause.Field+": field is immutable")
		default:
			reasons = append(reasons, cmp.Or(cause.Field, "the object")+" is invalid (the message is hidden)")
		}
	}
	return strings.Join(reasons, "; ")
}
