package sandbox

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	listersv1 "k8s.io/client-go/listers/core/v1"
	podresource "k8s.io/component-helpers/resource"

	"github.com/snug-k8s/snug/internal/compute"
)

// Nodes plays the scheduler and every kubelet. A cluster starts with three large nodes.
type Nodes struct {
	core corev1client.CoreV1Interface
	pods listersv1.PodLister

	mu      sync.Mutex
	nodes   []node
	curves  map[curveKey]Curve
	failing map[string]bool
}

type node struct {
	name        string
	allocatable compute.Amounts
	// reserved nodes take only pods that select them by hostname.
	reserved bool
}

type curveKey struct{ namespace, owner, container string }

func startNodes(ctx context.Context, c *Cluster) (*Nodes, error) {
	factory := informers.NewSharedInformerFactory(c.typed, 0)
	n := &Nodes{core: c.typed.CoreV1(), pods: factory.Core().V1().Pods().Lister(), curves: map[curveKey]Curve{}, failing: map[string]bool{}}
	for i := range 3 {
		if err := n.add(ctx, node{name: fmt.Sprint("node-", i), allocatable: compute.Amounts{64 * compute.Core, 256 * compute.GiB}}); err != nil {
			return nil, err
		}
	}
	c.background(ctx, func(ctx context.Context) {
		factory.Start(ctx.Done())
		defer factory.Shutdown()
		for ticks := time.Tick(100 * time.Millisecond); ; {
			select {
			case <-ctx.Done():
				return
			case now := <-ticks:
				n.sync(ctx, now)
			}
		}
	})
	return n, nil
}

// Add adds a node for the pods that select it by kubernetes.io/hostname.
func (n *Nodes) Add(ctx context.Context, name string, allocatable compute.Amounts) error {
	return n.add(ctx, node{name, allocatable, true})
}

func (n *Nodes) add(ctx context.Context, added node) error {
	capacity := added.allocatable.List()
	capacity[corev1.ResourcePods] = resource.MustParse("10000")
	_, err := n.core.Nodes().Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: added.name, Labels: map[string]string{corev1.LabelHostname: added.name, corev1.LabelOSStable: "linux"}},
		Status: corev1.NodeStatus{
			Capacity: capacity, Allocatable: capacity,
			// As a current kubelet does. Without it, 1.37 refuses some resizes of a pod that merely has an init container.
			DeclaredFeatures: []string{"InPlacePodVerticalScalingInitContainers"},
			Conditions:       []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}, metav1.CreateOptions{})
	n.mu.Lock()
	defer n.mu.Unlock()
	n.nodes = append(n.nodes, added)
	return err
}

// SetLoad gives a curve to a container of the pods that are named after an owner. The longest name wins.
func (n *Nodes) SetLoad(namespace, owner, container string, curve Curve) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.curves[curveKey{namespace, owner, container}] = curve
}

// SetSharedLoad is SetLoad for a total of CPU, which the owner's running pods share evenly.
func (n *Nodes) SetSharedLoad(namespace, owner, container string, total Curve) {
	n.SetLoad(namespace, owner, container, func(at time.Time) Load {
		pods, _ := n.pods.Pods(namespace).List(labels.Everything())
		var running int64
		for _, pod := range pods {
			if strings.HasPrefix(pod.Name, owner+"-") && pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil {
				running++
			}
		}
		load := total(at)
		load.Millicores /= max(running, 1)
		return load
	})
}

// FailResizes makes resizes in a namespace end in an error, or work again.
func (n *Nodes) FailResizes(namespace string, fail bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.failing[namespace] = fail
}

func (n *Nodes) load(pod *corev1.Pod, container string, at time.Time) Load {
	n.mu.Lock()
	defer n.mu.Unlock()
	for owner := pod.Name; ; owner = owner[:strings.LastIndex(owner, "-")] {
		if curve := n.curves[curveKey{pod.Namespace, owner, container}]; curve != nil {
			return curve(at)
		}
		if !strings.Contains(owner, "-") {
			return Load{Millicores: 1, Bytes: 8 * compute.MiB}
		}
	}
}

// sync takes each pod one step on. A write that fails is made again at the next tick.
func (n *Nodes) sync(ctx context.Context, now time.Time) {
	pods, _ := n.pods.List(labels.Everything())
	n.mu.Lock()
	nodes := n.nodes
	n.mu.Unlock()
	free, allocatable := map[string]compute.Amounts{}, map[string]compute.Amounts{}
	for _, node := range nodes {
		free[node.name], allocatable[node.name] = node.allocatable, node.allocatable
	}
	for _, pod := range pods {
		free[pod.Spec.NodeName] = minus(free[pod.Spec.NodeName], allocated(pod))
	}

	for _, cached := range pods {
		pod, name, api := cached.DeepCopy(), cached.Spec.NodeName, n.core.Pods(cached.Namespace)
		switch {
		case pod.DeletionTimestamp != nil && (finished(pod) || name == ""):
			_ = api.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: &metav1.Preconditions{UID: &pod.UID}})
		case finished(pod):
		case name == "":
			if name = pick(pod, nodes, free); name != "" {
				free[name] = minus(free[name], requested(pod))
				_ = api.Bind(ctx, &corev1.Binding{ObjectMeta: pod.ObjectMeta, Target: corev1.ObjectReference{Kind: "Node", Name: name}}, metav1.CreateOptions{})
				continue
			}
			setCondition(pod, corev1.PodScheduled, false, corev1.PodReasonUnschedulable, now)
			pod.Status.Conditions[0].Message = shortage(pod, free)
		default:
			n.mu.Lock()
			k := kubelet{pod: pod, now: now, allocatable: allocatable[name], free: free[name].Plus(allocated(pod)), failsResizes: n.failing[pod.Namespace]}
			n.mu.Unlock()
			k.step(func(container string) Load { return n.load(pod, container, now) })
			free[name] = minus(k.free, allocated(pod))
		}
		if !equality.Semantic.DeepEqual(pod.Status, cached.Status) {
			_, _ = api.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
		}
	}
}

// pick takes the emptiest node that fits.
func pick(pod *corev1.Pod, nodes []node, free map[string]compute.Amounts) (best string) {
	wanted := pod.Spec.NodeSelector[corev1.LabelHostname]
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil && affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		// This is how the DaemonSet controller names a node.
		for _, field := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchFields {
			wanted = field.Values[0]
		}
	}
	for _, node := range nodes {
		eligible := node.name == wanted || wanted == "" && !node.reserved
		if eligible && fits(requested(pod), free[node.name]) && (best == "" || free[node.name][compute.CPU] > free[best][compute.CPU]) {
			best = node.name
		}
	}
	return best
}

// shortage words its verdict as the scheduler does.
func shortage(pod *corev1.Pod, free map[string]compute.Amounts) string {
	verdicts := []string{"No node is available"}
	for _, r := range compute.Resources() {
		if room, pinned := free[pod.Spec.NodeSelector[corev1.LabelHostname]]; pinned && requested(pod)[r] > room[r] {
			verdicts = append(verdicts, "1 Insufficient "+r.String())
		}
	}
	return strings.Join(verdicts, ", ")
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func requested(pod *corev1.Pod) compute.Amounts {
	return compute.AmountsOf(podresource.PodRequests(pod, podresource.PodResourcesOptions{}))
}

// allocated is what a pod holds of its node.
func allocated(pod *corev1.Pod) (total compute.Amounts) {
	if finished(pod) {
		return total
	}
	if pod.Status.Phase == corev1.PodPending {
		return requested(pod)
	}
	for _, c := range containersOf(pod) {
		total = total.Plus(compute.AmountsOf(c.status.AllocatedResources))
	}
	return total
}

func fits(wanted, room compute.Amounts) bool { return wanted.Max(room) == room }

func minus(a, b compute.Amounts) compute.Amounts { return compute.Amounts{a[0] - b[0], a[1] - b[1]} }
