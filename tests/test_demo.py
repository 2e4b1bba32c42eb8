import demo


def test_the_demo_puts_both_jobs_on_one_page(tmp_path):
    demo.main(tmp_path / "report.html", scans=4, episodes=2)
    page = (tmp_path / "report.html").read_text()
    assert all(words in page for words in ("Latency compensation", "physics", "Trajectory", "network", "image/gif"))
