// Measures every line of visible text on the page. See browser.py.
() => {
  const SLACK = 1;
  const onPaper = matchMedia("print").matches;
  const faults = new Set();
  const outsideX = (line, box) => line.left < box.left - SLACK || line.right > box.right + SLACK;
  const outsideY = (line, box) => line.top < box.top - SLACK || line.bottom > box.bottom + SLACK;

  // A line's box includes the font's own spacing above and below, where there is little ink.
  const inked = ({ left, right, top, bottom, height }, upright) => {
    const [x, y] = upright ? [(right - left) / 5, 0] : [0, height / 5];
    return { left: left + x, right: right - x, top: top + y, bottom: bottom - y };
  };

  const placementFault = (line, element) => {
    let scrolls = false;
    for (let parent = element; parent !== document.body; parent = parent.parentElement) {
      const style = getComputedStyle(parent);
      if (["inline", "contents", "table-row"].includes(style.display)) continue;
      const box = parent.getBoundingClientRect();
      scrolls ||= !onPaper && ["auto", "scroll"].includes(style.overflowX);
      if (outsideY(line, box) || (!scrolls && outsideX(line, box))) {
        return style.overflow === "visible" ? "overflows" : "clipped";
      }
    }
    const page = { left: 0, right: document.documentElement.clientWidth };
    return !scrolls && outsideX(line, page) ? "overflows" : null;
  };

  const lines = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const text = node.data.trim();
    if (!text) continue;
    const upright = getComputedStyle(node.parentElement).writingMode !== "horizontal-tb";
    const range = document.createRange();
    range.selectNodeContents(node);
    for (const box of range.getClientRects()) {
      const line = { ...inked(box, upright), node, text };
      const fault = box.width && placementFault(line, node.parentElement);
      if (fault) faults.add(`${fault}: ${text}`);
      lines.push(line);
    }
  }

  lines.sort((a, b) => a.top - b.top);
  lines.forEach((a, at) => {
    for (let next = at + 1; lines[next]?.top < a.bottom - SLACK; next++) {
      const b = lines[next];
      const shared = Math.min(a.right, b.right) - Math.max(a.left, b.left);
      if (a.node !== b.node && shared > SLACK) faults.add(`overlaps: ${a.text} | ${b.text}`);
    }
  });
  return [...faults];
}
