// The tables of the look-up's figures, from one feature's samples in ascending order of value.
const SWARM_BINS = 45, SWARM_ROOM = 6;

function onLogScale(channel, low, high) {
  const first = Math.floor(Math.log10(low)), powers = Array.from({ length: Math.log10(high) - first + 1 }, (_, at) => first + at);
  const values = powers.flatMap((power) => (high < 200 * low ? [1, 2, 5] : [1]).map((digit) => Number(`${digit}e${power}`)));
  return { ...channel, scale: { ...channel.scale, type: "log", zero: undefined }, axis: { ...channel.axis, values, tickCount: 50 } };
}

const featureTables = {
  // Dots of about one value stand side by side.
  values(samples, log) {
    const scaled = (sample) => (log ? Math.log(sample.value) : sample.value), counts = new Map();
    const low = scaled(samples[0]), width = (scaled(samples.at(-1)) - low) / SWARM_BINS || 1;
    const steps = samples.map((sample) => {
      const bin = `${Math.round((scaled(sample) - low) / width)} ${sample.label}`, place = counts.get(bin) ?? 0;
      counts.set(bin, place + 1);
      return Math.ceil(place / 2) * (place % 2 ? 1 : -1);
    });
    const most = Math.max(SWARM_ROOM, ...steps);
    return samples.map((sample, at) => ({ ...sample, side: (0.85 * steps[at]) / most }));
  },

  roc(samples, _, cases) {
    const falling = samples.toReversed();
    return cases.flatMap((label) => {
      const all = samples.filter((sample) => sample.label === label).length;
      if (!all || all === samples.length) return [];
      const curve = [{ label, vertex: 0, false_positive_rate: 0, sensitivity: 0 }];
      let found = 0;
      falling.forEach((sample, at) => {
        found += sample.label === label;
        if (falling[at + 1]?.value === sample.value) return;
        const wrong = (at + 1 - found) / (samples.length - all);
        curve.push({ label, vertex: at + 1, cut_off: sample.value, false_positive_rate: wrong, sensitivity: found / all });
      });
      return curve;
    });
  },

  // Kaplan and Meier's curves. Taking tied events one by one, before the censored, gives the same product.
  survival(samples) {
    const median = samples[(samples.length - 1) >> 1].value;
    return ["up to the median", "above it"].flatMap((half, above) => {
      const own = samples.filter(({ value }) => (value > median) === Boolean(above));
      own.sort((a, b) => a.time - b.time || b.event - a.event);
      let survival = 1;
      const steps = own.map(({ time, event }, at) => ({ half, time, survival: (survival *= 1 - event / (own.length - at)) }));
      const lasts = steps.filter((step, at) => steps[at + 1]?.time !== step.time);
      return own.length ? [{ half, time: 0, survival: 1 }, ...lasts] : [];
    });
  },
};
