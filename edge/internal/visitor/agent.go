package visitor

import (
	"bytes"
	"slices"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/cespare/xxhash/v2"
	useragent "github.com/medama-io/go-useragent"
	known "github.com/medama-io/go-useragent/agents"
)

// Agent is a kind of client: an index into deviceKinds, and above it one into browsers. 0 is a bot.
type Agent uint8

const deviceBits = 3

var (
	deviceKinds = [...]known.Device{known.DeviceBot, "", known.DeviceDesktop, known.DeviceMobile, known.DeviceTablet, known.DeviceTV}
	browsers    = [...]known.Browser{
		"", known.BrowserChrome, known.BrowserSafari, known.BrowserEdge, known.BrowserFirefox, known.BrowserSamsung, known.BrowserOpera,
		known.BrowserOperaMini, known.BrowserAndroid, known.BrowserIE, known.BrowserVivaldi, known.BrowserSilk, known.BrowserFalkon,
		known.BrowserNintendo, known.BrowserYandex, known.BrowserHuawei, "Instagram", "Facebook", "Pinterest",
	}
	// apps open links for people, and add their name to a browser's. The library calls some of them bots.
	apps = [...]struct {
		mark    string
		browser known.Browser
	}{{" Instagram ", "Instagram"}, {" [FB", "Facebook"}, {" [Pinterest/", "Pinterest"}}
	// botMarks catch the bots that pass for a browser up to their own name, where the library has stopped reading.
	botMarks = [...]string{
		"http:", "https:", "bot/", "bot;", "crawler", "spider", "preview", "externalhit", "headless", "lighthouse", "google-",
		"microsoft office", "ms-office", "powershell", "dalvik/",
	}
)

// IsBot reports whether the client is a crawler, a link preview or a script.
func (a Agent) IsBot() bool { return a == 0 }

// Device is desktop, mobile, tablet, tv, or "" for unknown.
func (a Agent) Device() string { return strings.ToLower(string(deviceKinds[a%(1<<deviceBits)])) }

// Browser is a name such as Firefox, or "" for unknown.
func (a Agent) Browser() string { return string(browsers[a>>deviceBits]) }

// agents remembers recent User-Agent headers. A slot holds a hash, with the Agent as its last byte.
type agents [1 << 12]atomic.Uint64

// PrepareAgents builds the library's tables, which would otherwise delay the first visit.
func PrepareAgents() { useragent.NewParser() }

// Agent reads a User-Agent header. It allocates nothing.
func (r *Reader) Agent(header []byte) Agent {
	header = header[:min(len(header), maxHeaderBytes)]
	hash := xxhash.Sum64(header)
	slot := &r.agents[hash%uint64(len(r.agents))]
	if seen := slot.Load(); seen>>8 == hash>>8 {
		return Agent(seen)
	}
	agent := classify(header)
	slot.Store(hash>>8<<8 | uint64(agent))
	return agent
}

func classify(header []byte) Agent {
	var buf [maxHeaderBytes]byte
	lower := buf[:copy(buf[:], header)]
	for i, b := range lower {
		if isLetter(b) {
			lower[i] |= 0x20
		}
	}
	for _, mark := range botMarks {
		if bytes.Contains(lower, []byte(mark)) {
			return 0
		}
	}
	parsed, browser := parse(header)
	if parsed.IsBot() || browser == "" && parsed.OS() == "" {
		return 0
	}
	return Agent(max(slices.Index(browsers[:], browser), 0)<<deviceBits | max(slices.Index(deviceKinds[:], parsed.Device()), 1))
}

func parse(header []byte) (useragent.UserAgent, known.Browser) {
	text := unsafe.String(unsafe.SliceData(header), min(len(header), maxHeaderBytes)) // the parser keeps none of it
	for _, app := range apps {
		if browser, _, found := strings.Cut(text, app.mark); found {
			return useragent.NewParser().Parse(browser), app.browser
		}
	}
	parsed := useragent.NewParser().Parse(text)
	return parsed, parsed.Browser()
}

// devices returns all that a rule's device could name for a client.
func devices(header []byte) []string {
	agent, _ := parse(header)
	names := []string{strings.ToLower(string(agent.Device())), strings.ToLower(string(agent.OS()))}
	if agent.IsTablet() {
		names = append(names, "mobile")
	}
	return names
}
