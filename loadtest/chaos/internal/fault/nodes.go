package fault

import (
	"context"
	"fmt"
	"time"

	"stride/internal/rig/proxy"
	"stride/loadtest/chaos/internal/cluster"
	"stride/loadtest/chaos/internal/history"
)

// harm is a fault that suits a control and an edge alike.
type harm func(ctx context.Context, m *cluster.Member, hold time.Duration) error

func onControl(h harm) func(*Injector, context.Context, step) error {
	return func(in *Injector, ctx context.Context, s step) error { return in.harm(ctx, s, in.Cluster.Controls, h) }
}

func onEdge(h harm) func(*Injector, context.Context, step) error {
	return func(in *Injector, ctx context.Context, s step) error { return in.harm(ctx, s, in.Cluster.Edges, h) }
}

// harm strikes a node while it serves, since a fault on an idle one proves little.
func (in *Injector) harm(ctx context.Context, s step, among []*cluster.Member, h harm) error {
	m := among[s.victim%len(among)]
	if err := m.CheckRunning(); err != nil {
		return err
	}
	if err := in.Traffic.AwaitServed(ctx, m); err != nil {
		return err
	}
	in.note(s, fmt.Sprintf("%s for %s", m.Name, s.hold))
	return h(ctx, m, s.hold)
}

func kill(ctx context.Context, m *cluster.Member, hold time.Duration) error {
	m.Kill()
	cluster.Sleep(ctx, hold)
	return m.Relaunch(ctx)
}

func empty(ctx context.Context, m *cluster.Member, hold time.Duration) error {
	m.Kill()
	if err := m.Empty(); err != nil {
		return err
	}
	cluster.Sleep(ctx, hold)
	return m.Relaunch(ctx)
}

// emptyEdge notes for how long the edge is without its links.
func (in *Injector) emptyEdge(ctx context.Context, s step) error {
	return in.harm(ctx, s, in.Cluster.Edges, func(ctx context.Context, m *cluster.Member, hold time.Duration) error {
		start := in.Traffic.Now()
		err := empty(ctx, m, hold)
		in.Refills = append(in.Refills, history.Refill{Node: m.Name, Start: start, End: in.Traffic.Now()})
		return err
	})
}

func pause(ctx context.Context, m *cluster.Member, hold time.Duration) error {
	m.Pause()
	cluster.Sleep(ctx, hold)
	m.Resume()
	return nil
}

func cut(ctx context.Context, m *cluster.Member, hold time.Duration) error {
	m.Network((*proxy.Proxy).Cut)
	cluster.Sleep(ctx, hold)
	m.Network((*proxy.Proxy).Heal)
	return nil
}

// loseReplies lets a control's writes land and loses Kafka's answers: first until it gives
// them up as unknown, and then briefly, so that it sends them again.
func (in *Injector) loseReplies(ctx context.Context, s step) error {
	for _, s.hold = range []time.Duration{s.hold, time.Second} {
		err := in.harm(ctx, s, in.Cluster.Controls, func(ctx context.Context, m *cluster.Member, hold time.Duration) error {
			m.Network((*proxy.Proxy).DropReplies)
			cluster.Sleep(ctx, hold)
			m.Network((*proxy.Proxy).Heal)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// sameIssuer gives one control the issuer number of another. Both must go on making links.
func (in *Injector) sameIssuer(ctx context.Context, s step) error {
	twin, rival := in.Cluster.Controls[s.victim%cluster.Size], in.Cluster.Controls[(s.victim+1)%cluster.Size]
	if err := in.checkControls(); err != nil {
		return err
	}
	own := twin.Issuer
	if err := in.renumber(ctx, s, twin, rival.Issuer); err != nil {
		return err
	}
	cluster.Sleep(ctx, s.hold)
	if err := in.Traffic.AwaitServed(ctx, twin, rival); err != nil {
		return err
	}
	return in.renumber(ctx, s, twin, own)
}

// growIssuers takes N to 2, 3 and 5 in rolling restarts. While N is 2, the third control is stopped.
func (in *Injector) growIssuers(ctx context.Context, s step) error {
	controls := in.Cluster.Controls
	if err := in.checkControls(); err != nil {
		return err
	}
	if err := controls[2].Stop(); err != nil {
		return err
	}
	for _, count := range []int{2, 3, 5} {
		for number, m := range controls[:min(count, len(controls))] {
			if err := in.renumber(ctx, s, m, cluster.Issuer{Number: number, Of: count}); err != nil {
				return err
			}
			cluster.Sleep(ctx, s.hold)
		}
	}
	return nil
}

// renumber restarts a control gracefully as another issuer, and waits until it has made a link.
func (in *Injector) renumber(ctx context.Context, s step, m *cluster.Member, issuer cluster.Issuer) error {
	in.note(s, fmt.Sprintf("%s becomes issuer %d of %d", m.Name, issuer.Number, issuer.Of))
	m.Issuer = issuer
	if err := m.Relaunch(ctx); err != nil {
		return err
	}
	return in.Traffic.AwaitServed(ctx, m)
}

func (in *Injector) checkControls() error {
	for _, m := range in.Cluster.Controls {
		if err := m.CheckRunning(); err != nil {
			return err
		}
	}
	return nil
}
