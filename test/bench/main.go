// Bench measures what snug costs to run: beside the Vertical Pod Autoscaler on a real API server,
// or alone on an in-process feed. It needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

type options struct {
	deployments, namespaces int
	snug, peers             string
	warmUp, window          time.Duration
	feedMinutes, feedHPAs   int
	feedMode, profiles      string
}

func main() {
	var o options
	flag.IntVar(&o.deployments, "deployments", 2000, "Deployments of 5 pods")
	flag.IntVar(&o.namespaces, "namespaces", 50, "namespaces that they are spread over")
	flag.StringVar(&o.snug, "snug", "bin/snug", "the snug binary")
	flag.StringVar(&o.peers, "peers", "", "folder with VPA's recommender, updater and crds.yaml")
	flag.DurationVar(&o.warmUp, "warm-up", 5*time.Minute, "least time from a start to the first measurement")
	flag.DurationVar(&o.window, "window", 3*time.Minute, "time to measure for, without churn and again with it")
	flag.IntVar(&o.feedMinutes, "feed-minutes", 0, "run snug alone on an in-process feed, for so many simulated minutes")
	flag.StringVar(&o.feedMode, "feed-mode", "Off", "the VPAs' mode on the feed: Off, or InPlaceOrRecreate to have every workload shrink in steps at once")
	flag.IntVar(&o.feedHPAs, "feed-hpas", 0, "Deployments on the feed that have an HPA on CPU")
	flag.StringVar(&o.profiles, "profile", "", "on the feed, write profiles to `PREFIX`.cpu and PREFIX.heap")
	flag.Parse()
	if err := run(o); err != nil {
		progress("bench: %v", err)
		os.Exit(1)
	}
}

func run(o options) error {
	if o.deployments < 1 || o.namespaces < 1 {
		return errors.New("-deployments and -namespaces must be 1 or more")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	f, err := newFleet(o.deployments, o.namespaces)
	if err != nil {
		return err
	}
	if o.feedMinutes > 0 {
		return scale(ctx, f, o)
	}
	return compare(ctx, f, o)
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
