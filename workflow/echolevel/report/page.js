// The jobs are stored as compressed JSON, in base64.
const packed = Uint8Array.from(atob(document.getElementById("jobs").textContent), c => c.charCodeAt());
const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
const loading = new Response(unpacked).json();
let jobs;
const dialog = document.querySelector("dialog");

// Children are appended as nodes or as text, never parsed as HTML.
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function show(...content) {
  dialog.querySelector("div").replaceChildren(...content);
  dialog.showModal();
  dialog.scrollTo(0, 0);
}

function pairs(heading, list) {
  const rows = list.flatMap(([key, value]) => [element("dt", key), element("dd", value)]);
  return list.length ? [element("h4", heading), element("dl", ...rows)] : [];
}

function describe(job, inputs) {
  const read = inputs.map(([path, digest, maker]) => [digest, `${path}, from ${jobs[maker].name}`]);
  return element(
    "details",
    element("summary", job.name),
    ...pairs("Read", read),
    ...pairs("Wrote", job.outputs.map(([path, digest]) => [digest, path])),
    ...pairs("Settings", job.settings),
    ...pairs("Run", job.facts),
  );
}

// The job of a table or figure, and every job behind the given inputs of it.
function showChain(heading, job, inputs) {
  const found = new Set(inputs.map(input => input[2]));
  for (const number of found) jobs[number].inputs.forEach(input => found.add(input[2]));
  const sources = [...found].sort((a, b) => b - a).map(n => describe(jobs[n], jobs[n].inputs));
  const count = element("p", `Made by these ${sources.length + 1} jobs, the last one first:`);
  show(element("h3", heading), count, describe(job, inputs), ...sources);
}

async function activate(target) {
  const section = target.closest("section");
  const cell = target.closest("[data-column]");
  if (!section) return;
  jobs = await loading;
  const job = jobs[section.dataset.job];
  if (cell) {
    const row = cell.closest("[data-row]").dataset.row;
    const inputs = job.cells[row][cell.dataset.column].map(index => job.inputs[index]);
    showChain(`${row}, ${cell.dataset.column}: ${cell.textContent}`, job, inputs);
  } else if (target.matches(".chain")) {
    showChain(section.querySelector("h3").textContent, job, job.inputs);
  } else if (target.matches(".figure")) {
    show(target.cloneNode());
  }
}
addEventListener("click", event => activate(event.target));
addEventListener("keyup", event => {
  if (event.key === "Enter" && event.target.matches(".figure")) activate(event.target);
});

for (const player of document.querySelectorAll(".player")) {
  const [image, button, slider, data] = player.querySelectorAll("img, button, input, script");
  const frames = JSON.parse(data.textContent);
  let timer = null;
  const pause = () => {
    clearInterval(timer);
    timer = null;
    button.textContent = "Play";
  };
  const advance = () => {
    slider.value = (slider.valueAsNumber + 1) % frames.length;
    image.src = frames[slider.value];
    if (slider.value === slider.max) pause();
  };
  button.onclick = () => {
    if (timer) return pause();
    timer = setInterval(advance, 160);
    button.textContent = "Pause";
  };
  slider.oninput = () => {
    pause();
    image.src = frames[slider.value];
  };
}

// On a narrow screen the menu lies over the page, so it is closed unless it is asked for.
const menu = document.querySelector("nav details");
const narrow = matchMedia("(max-width: 60rem)");
const fitMenu = () => { menu.open = !narrow.matches; };
narrow.addEventListener("change", fitMenu);
menu.addEventListener("click", event => event.target.closest("a") && fitMenu());
fitMenu();
