package main

import (
	"context"
	"slices"

	"stride/bench/internal/peer"
	"stride/bench/internal/report"
	"stride/bench/internal/wrk"
	"stride/loadtest"
)

func (l *lab) hotRow(ctx context.Context, s *report.Section) error {
	hot, nginxServer, err := l.strideAndNginx(ctx)
	if err != nil {
		return err
	}
	defer l.scope()()
	strides := []*contender{l.underWrk(hot.server, wrk.KeepAlive)}
	for _, v := range l.variants()[1:] {
		other, err := l.startVariant(ctx, v)
		if err != nil {
			return err
		}
		strides = append(strides, l.underWrk(other.server, wrk.KeepAlive))
	}
	others, err := l.startOtherPeers(ctx, hot.links)
	if err != nil {
		return err
	}
	nginx := l.underWrk(nginxServer, wrk.KeepAlive)
	all := slices.Concat(strides, []*contender{nginx}, others)
	if err := l.race(ctx, l.slices, all...); err != nil {
		return err
	}
	l.nginxMax = nginx.rate().Median

	rateTable(s, "redirect", "nginx", nginx, all...)
	s.Note("%s links with codes free of capitals. Stride is `stride edge`, following Kafka, counting clicks, with metrics on.", count(hotLinks))
	s.Note("All answer 302 with `Cache-Control: no-store`; nginx's `return` adds its short HTML body.")
	s.Note("A core that is well under 100%% busy was waiting for wrk, so that rate understates the server.")
	stride, faster := strides[0], nginx
	judgeRate(s, "hot redirects, counting clicks", stride, 0.93, "not counting them", strides[1])
	for _, other := range strides[2:] {
		s.Note("%s runs at %s × the rate of %s.", stride.name, stride.rate().Over(other.rate()).Text(2), other.name)
	}
	if !l.peers {
		judgeRate(s, "hot redirects (the target also names HAProxy: leave out -peers=false)", stride, 1.15, "nginx", nginx)
		return nil
	}
	haproxy, redis := others[0], others[2]
	if stride.rate().Over(haproxy.rate()).Median < stride.rate().Over(nginx.rate()).Median {
		faster = haproxy
	}
	judgeRate(s, "hot redirects", stride, 1.15, "the faster of nginx and HAProxy (here "+faster.name+")", faster)
	judgeRate(s, "hot redirects", stride, 5, "the Redis design", redis)
	return nil
}

// startOtherPeers returns HAProxy, bare fasthttp and the Redis design, or none with -peers=false.
func (l *lab) startOtherPeers(ctx context.Context, links []loadtest.Link) (others []*contender, err error) {
	if !l.peers {
		return nil, nil
	}
	haproxyServer, err := l.startProxy(ctx, "HAProxy", peer.HAProxy, links)
	if err != nil {
		return nil, err
	}
	constantServer, err := l.startConstant(ctx, links)
	if err != nil {
		return nil, err
	}
	redisServer, err := l.startRedisDesign(ctx, false, links)
	if err != nil {
		return nil, err
	}
	for _, s := range []*server{haproxyServer, constantServer, redisServer} {
		others = append(others, l.underWrk(s, wrk.KeepAlive))
	}
	return others, nil
}

func (l *lab) connectRow(ctx context.Context, s *report.Section) error {
	hot, nginxServer, err := l.strideAndNginx(ctx)
	if err != nil {
		return err
	}
	stride, nginx := l.underWrk(hot.server, wrk.OneRequestPer), l.underWrk(nginxServer, wrk.OneRequestPer)
	if err := l.race(ctx, l.slices, stride, nginx); err != nil {
		return err
	}
	rateTable(s, "redirect", "nginx", nginx, stride, nginx)
	s.Note("Each request opens a TCP connection and sends `Connection: close`.")
	s.Note("Connecting costs wrk more than the server, so the rates converge unless a core is near 100%% busy. "+
		"Stride's CPU time per request is %s × nginx's.", stride.cpuMicros().Over(nginx.cpuMicros()).Text(2))
	judgeRate(s, "one request per connection", stride, 1, "nginx", nginx)
	return nil
}
