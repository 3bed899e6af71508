// Runs at the end of a copy of a page, and replaces its title with the verdict.
(() => {
  const failures = [];
  const expect = (what, actual, wanted) => {
    if (actual !== wanted) failures.push(`${what}: ${actual}, not ${wanted}`);
  };
  const visible = (selector) =>
    [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
  const shown = (selector) => visible(selector).map((each) => each.textContent.trim()).join("|");

  if (location.pathname.endsWith("sample.html")) {
    expect("source at first", shown(".frame-source mark"), "both = torch.cat([low, skip], dim=1)");
    expect("IR at first", shown("[aria-current=true]"), "both = Concat(low, skip)");
    document.querySelector(".frame[data-frame='0'] span").click();
    expect("source of frame 0", shown(".frame-source mark"), "self.up2(c, b)");
    expect("IR of frame 0", shown("[aria-current=true]"), "y = up(c, b)");
    expect("tab of frame 0", shown(".tab[aria-pressed=true]"), "main");
    document.querySelector(".tab[data-graph='1']").click();
    expect("IR of tab 1", shown(".failed"), "both = Concat(low, skip)");
  }
  // The page's own script, and this one.
  expect("scripts", document.scripts.length, 2);
  expect("page wider than the window", document.documentElement.scrollWidth > innerWidth, false);
  expect("has a diagram", visible(".node").length > 0, true);
  if (!location.pathname.endsWith("awkward.html")) {
    for (const text of visible("svg text")) {
      const room = text.parentNode.querySelector("rect").getBBox().width;
      expect(`${text.textContent} fits its box`, text.getBBox().width <= room, true);
    }
  }
  const red = Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]);
  expect("theme", red < 128 ? "#dark" : "#light", location.hash);
  document.title = failures.length === 0 ? "passed" : failures.join("; ");
})();
