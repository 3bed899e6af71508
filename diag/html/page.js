"use strict";

function showGraph(report, graph) {
  for (const tab of report.querySelectorAll(".tab")) {
    tab.setAttribute("aria-pressed", tab.dataset.graph === graph);
  }
  for (const listing of report.querySelectorAll(".listing")) {
    listing.hidden = listing.dataset.graph !== graph;
    const line = listing.querySelector("[aria-current=true]") ?? listing.querySelector(".active");
    // scrollIntoView would move the page as well.
    if (line && !listing.hidden) listing.scrollTop = line.offsetTop - listing.clientHeight / 2;
  }
}

function showFrame(report, button) {
  for (const frame of report.querySelectorAll(".frame")) {
    frame.setAttribute("aria-pressed", frame === button);
  }
  for (const source of report.querySelectorAll(".frame-source")) {
    source.hidden = source.dataset.frame !== button.dataset.frame;
  }
  for (const line of report.querySelectorAll(".active")) {
    line.setAttribute("aria-current", line.dataset.line === button.dataset.line);
  }
  showGraph(report, button.dataset.graph);
}

for (const report of document.querySelectorAll(".report")) {
  report.addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (button?.matches(".frame")) showFrame(report, button);
    if (button?.matches(".tab")) showGraph(report, button.dataset.graph);
  });
  // A closed report has no layout to scroll, so this waits for it to open.
  const reveal = () => {
    // The failing node is at the bottom of its diagram.
    for (const picture of report.querySelectorAll(".picture")) {
      picture.scrollTo((picture.scrollWidth - picture.clientWidth) / 2, picture.scrollHeight);
    }
    const button = report.querySelector(".frame[aria-pressed=true]");
    if (!report.open || !button) return;
    showFrame(report, button);
    button.parentNode.scrollTop = button.offsetTop - button.parentNode.clientHeight / 2;
  };
  report.addEventListener("toggle", reveal);
  reveal();
}
