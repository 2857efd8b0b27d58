//! Summaries of samples. None of them takes an empty slice.

pub fn median(samples: &[f64]) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

/// The median distance from the median, as a share of the median.
pub fn relative_spread(samples: &[f64]) -> f64 {
    let middle = median(samples);
    median(&samples.iter().map(|sample| (sample / middle - 1.0).abs()).collect::<Vec<_>>())
}

pub fn mean(samples: &[f64]) -> f64 {
    samples.iter().sum::<f64>() / samples.len() as f64
}

pub fn standard_deviation(samples: &[f64]) -> f64 {
    let mean = mean(samples);
    let squares: f64 = samples.iter().map(|sample| (sample - mean).powi(2)).sum();
    (squares / (samples.len() - 1) as f64).sqrt()
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    mean(&ratios.iter().map(|ratio| ratio.ln()).collect::<Vec<_>>()).exp()
}

/// `value` to so many significant digits, keeping all of those before the point.
pub fn significant(value: f64, digits: i32) -> String {
    let magnitude = if value == 0.0 { digits } else { value.abs().log10().floor() as i32 + 1 };
    format!("{value:.*}", (digits - magnitude).max(0) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summaries_match_worked_examples() {
        assert_eq!(median(&[9.0, 1.0, 2.0]), 2.0);
        assert_eq!(median(&[9.0, 1.0, 2.0, 4.0]), 3.0);
        assert_eq!(relative_spread(&[3.0, 4.0, 40.0]), 0.25);
        assert_eq!(standard_deviation(&[1.0, 3.0, 5.0]), 2.0);
        assert!((geometric_mean(&[0.5, 8.0]) - 2.0).abs() < 1e-12);
        assert_eq!(
            [0.0, 0.012345, 9.876, 12345.6].map(|x| significant(x, 3)),
            ["0", "0.0123", "9.88", "12346"]
        );
    }
}
