package loadtest

// BrowserHeaders returns 100 blocks of request headers, each line ended by
// CRLF, without Host or Connection. Taken in turn, they are a plausible mix of
// phones, desktops, link previewers and referring sites.
func BrowserHeaders() []string {
	const (
		webkit = " AppleWebKit/537.36 (KHTML, like Gecko) "
		iphone = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) "
		page   = "Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8\r\n" +
			"Accept-Language: en-US,en;q=0.9\r\nAccept-Encoding: gzip, deflate, br, zstd\r\n" +
			"Upgrade-Insecure-Requests: 1\r\n" +
			"Sec-Fetch-Site: cross-site\r\nSec-Fetch-Mode: navigate\r\nSec-Fetch-Dest: document\r\n"
		chromium = page + `Sec-CH-UA: "Chromium";v="138", "Not)A;Brand";v="8"` + "\r\nSec-Fetch-User: ?1\r\n"
		robot    = "Accept: */*\r\nAccept-Encoding: gzip\r\n"
	)
	agents := []struct {
		percent    int
		name, rest string
	}{
		{30, "Mozilla/5.0 (Linux; Android 10; K)" + webkit + "Chrome/138.0.0.0 Mobile Safari/537.36", chromium},
		{22, iphone + "Version/18.5 Mobile/15E148 Safari/604.1", page},
		{18, "Mozilla/5.0 (Windows NT 10.0; Win64; x64)" + webkit + "Chrome/138.0.0.0 Safari/537.36", chromium},
		{6, "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)" + webkit + "Chrome/137.0.0.0 Safari/537.36", chromium},
		{5, iphone + "Mobile/15E148 Instagram 385.0.0.28.93 (iPhone15,2; iOS 18_5; en_US; en; scale=3.00)", page},
		{5, "Mozilla/5.0 (Windows NT 10.0; Win64; x64)" + webkit + "Chrome/138.0.0.0 Safari/537.36 Edg/138.0.0.0", chromium},
		{4, "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Safari/605.1.15", page},
		{4, "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0", page},
		{2, "facebookexternalhit/1.1 (+http://www.facebook.com/externalhit_uatext.php)", robot},
		{2, "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)", robot},
		{2, "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)", robot},
	}
	referrers := []string{
		"", "https://t.co/", "https://www.google.com/", "", "https://l.facebook.com/",
		"https://www.linkedin.com/", "", "https://www.reddit.com/", "android-app://com.google.android.gm/",
		"", "https://news.ycombinator.com/item?id=40213377", "https://www.youtube.com/", "",
	}
	var blocks []string
	for _, a := range agents {
		for range a.percent {
			block := "User-Agent: " + a.name + "\r\n" + a.rest
			if r := referrers[len(blocks)%len(referrers)]; r != "" && a.rest != robot {
				block += "Referer: " + r + "\r\n"
			}
			blocks = append(blocks, block)
		}
	}
	// A step with no factor in common with the length interleaves the agents.
	mixed := make([]string, len(blocks))
	for i := range mixed {
		mixed[i] = blocks[i*37%len(blocks)]
	}
	return mixed
}
